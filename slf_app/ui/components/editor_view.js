// Drawing the editor.

const KEY_NAMES = { ArrowUp: "↑", ArrowDown: "↓", Backspace: "⌫", Escape: "Esc", "Shift+Enter": "Shift Enter" };
const STATUSES = { new: "Not yet accepted", accepted: "Accepted", skipped: "Skipped", flagged: "Flagged", disputed: "Not yet settled" };

// As replaceChildren, but what is already in its place is not laid out again.
function updateChildren(parent, children) {
  const present = [...parent.childNodes];
  const hasShifted = children.some((child, at) => child.parentNode && child !== present[at]);
  if (hasShifted || present.length !== children.length) return parent.replaceChildren(...children);
  present.forEach((old, at) => {
    if (old !== children[at] && old.data !== children[at]) old.replaceWith(children[at]);
  });
}

class View {
  constructor(editor) {
    this.editor = editor;
    this.desk = editor.desk;
    [this.above, this.sheet, this.below] = [0, 1, 2].map(() => editor.root.appendChild(element("div")));
    this.lines = new WeakMap(); // a long document is drawn at every key, but hardly changes
    this.words = [];
  }

  get data() {
    return this.editor.data;
  }

  // The sentences on show.
  get shown() {
    const { desk, data } = this;
    if (data.layout === "lines") return desk.order.map((id) => desk.items.get(id));
    if (!desk.item) return [];
    return data.layout === "document" ? documentOf(desk, desk.item) : [desk.item];
  }

  get saving() {
    const { conflict, refusal, outbox } = this.desk;
    return conflict || refusal ? "Not saved" : outbox.waiting.length ? "Saving…" : "Saved";
  }

  // Drawing anew for no reason would pull the words from under the pointer.
  drawIfChanged() {
    const { desk, data } = this;
    const picture = JSON.stringify([this.shown, desk.place, desk.selection, data.labels, data.colours, this.saving, desk.refusal]);
    if (picture !== this.picture) this.draw();
    this.picture = picture;
  }

  button(title, key, act) {
    const button = element("button", "", key ? element("kbd", "", KEY_NAMES[key] ?? key) : "", title);
    return Object.assign(button, { act, tabIndex: -1 });
  }

  buttons(className, isWanted) {
    const buttons = commandsFor(this.desk, this.data).filter(isWanted).map((command) => {
      const button = this.button(command.label ?? command.title, command.key, (event) => this.editor.click(command, event));
      if (command.label) button.style.setProperty("--colour", this.data.colours[command.label]);
      return button;
    });
    return element("div", className, ...buttons);
  }

  otherLine(item) {
    if (!this.lines.has(item)) {
      const [line] = drawSentence(item, this.data.colours);
      line.classList.add("other", item.status);
      line.act = () => this.editor.run({ act: (desk) => desk.turnTo(item.id), worksAtEnd: true });
      this.lines.set(item, line);
    }
    return this.lines.get(item);
  }

  currentLine() {
    const { item, outbox } = this.desk;
    const end = outbox.waiting.length ? "Fetching more…" : "There are no more sentences here.";
    const [line, words] = item ? drawSentence(item, this.data.colours) : [element("div", "end", end), []];
    line.classList.add("current");
    line.dataset.id = item?.id ?? "";
    this.words = words;
    return line;
  }

  // Each annotator's spans, with those that all agree on in the background.
  readings({ readings = [], tokens, spaced }) {
    const people = readings.filter((each) => !each.isHint);
    return (readings.length > 1 ? readings : []).map((reading) => {
      const [line] = drawSentence({ tokens, spaced, spans: reading.spans }, this.data.colours);
      line.querySelectorAll("mark").forEach((mark, at) => {
        const span = reading.spans[at];
        mark.classList.toggle("agreed", people.every((each) => each.spans.some((other) => isSameSpan(span, other))));
        mark.act = () => this.editor.run({ act: (desk) => toggleSpan(desk, span) });
      });
      const name = this.button(reading.name, "", () => this.editor.run({ act: (desk) => takeReading(desk, reading) }));
      return element("div", "reading", name, line);
    });
  }

  page(current) {
    const { desk, data } = this;
    const lineOf = (item) => (item === desk.item ? current : this.otherLine(item));
    if (!desk.item) return [...this.shown.map(lineOf), current];
    if (data.layout === "lines") return this.shown.map(lineOf);
    if (data.layout === "document") return this.shown.flatMap((item, at) => [at ? item.lead : "", lineOf(item)]);
    const readings = this.readings(desk.item);
    const answer = readings.length ? element("div", "reading ruling", element("span", "", "Ruling"), current) : current;
    return [element("div", "context", desk.item.before), ...readings, answer, element("div", "context", desk.item.after)];
  }

  trouble() {
    const { conflict, refusal, item } = this.desk;
    if (!conflict) return refusal ? element("div", "trouble", `Not saved. ${refusal.text}`) : "";
    const spans = conflict.spans.map(([start, end, label]) => ({ start, end, label }));
    const status = (each) => STATUSES[each.status].toLowerCase();
    const words = `This sentence was changed in another tab. The saved version is above (${status(item)}). Yours (${status(conflict)}) is:`;
    return element("div", "trouble", words, drawSentence({ ...conflict, spans }, this.data.colours)[0]);
  }

  cutter() {
    const { mode } = this.editor;
    if (!(mode instanceof Cutting)) return "";
    const gap = (at) => {
      const button = this.button("|", "", () => this.editor.finishMode({ at }));
      button.classList.toggle("chosen", at === mode.at);
      return button;
    };
    return element("div", "cutter", ...mode.letters.flatMap((letter, at) => [at ? gap(at) : "", letter]));
  }

  status() {
    const { item, place, order } = this.desk;
    const facts = [
      this.data.layout === "document" && item?.title,
      ["list", "lines"].includes(this.data.layout) && item && `${place + 1} of ${order.length}`,
      item && STATUSES[item.status],
      item?.spans.some((span) => span.suggested) && "dashed spans are suggestions",
      item?.isScoring && item.status === "new" && "drawn at random, for scoring",
    ];
    const message = element("span", "message", this.editor.message ?? "");
    return element("div", "status", element("span", "", facts.filter(Boolean).join(" · ")), message, element("span", "saved", this.saving));
  }

  drawSelection() {
    const [start, end] = this.desk.range ?? [0, 0];
    this.words.forEach((word, at) => word.classList.toggle("selected", start <= at && at < end));
  }

  // The page moves only if the current sentence would be out of sight.
  keepInSight(page, current, scrolled) {
    const isInSight = scrolled <= current.offsetTop && current.offsetTop + current.offsetHeight <= scrolled + page.clientHeight;
    page.scrollTop = isInSight || this.drawnId === this.desk.item?.id ? scrolled : current.offsetTop - 80;
    this.drawnId = this.desk.item?.id;
  }

  draw() {
    const { desk, data } = this;
    const [scrolled, current] = [this.sheet.scrollTop, this.currentLine()];
    this.sheet.className = `page ${data.layout}`;
    updateChildren(this.sheet, this.page(current));
    const comments = (desk.item?.comments ?? []).map(([name, text]) => element("div", "comment", element("b", "", name), " ", text));
    this.above.replaceChildren(this.buttons("labels", (command) => command.label));
    this.below.replaceChildren(
      this.cutter(),
      this.trouble(),
      element("div", "note", desk.item?.note ?? ""),
      ...comments,
      this.status(),
      this.buttons("commands", (command) => command.title && !command.isMinor),
      this.buttons("tools", (command) => command.isMinor),
      element("div", "hints", ...HINTS.map(([keys, meaning]) => element("span", "", element("kbd", "", keys), meaning))),
    );
    if (data.layout === "document" || data.layout === "lines") this.keepInSight(this.sheet, current, scrolled);
    this.picture = null;
    this.drawSelection();
  }
}
