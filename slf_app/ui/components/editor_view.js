// Drawing the editor.

const KEY_NAMES = { ArrowUp: "↑", ArrowDown: "↓", Backspace: "⌫", Escape: "Esc", "Shift+Enter": "Shift Enter" };
const STATUSES = { new: "Not yet accepted", edited: "Edited", accepted: "Accepted", skipped: "Skipped", flagged: "Flagged", disputed: "Not yet settled" };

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
    [this.sheet, this.side, this.below] = ["page", "side", "below"].map((name) => editor.root.appendChild(element("div", name)));
    this.lines = new WeakMap(); // a long document is drawn at every key, but hardly changes
  }

  get data() {
    return this.editor.data;
  }

  // The sentences on show.
  get shown() {
    const { desk, data } = this;
    if (data.layout === "lines") return desk.order.map((id) => desk.items.get(id));
    if (!desk.item) return [];
    return data.layout === "document" ? desk.document : [desk.item];
  }

  get saving() {
    const { conflict, refusal, outbox } = this.desk;
    return conflict || refusal ? "Not saved" : outbox.waiting.length ? "Saving…" : "Saved";
  }

  get ending() {
    const { editor, desk, data } = this;
    if (desk.outbox.waiting.length || !editor.isPlaceKnown) return "Fetching more…";
    const { length } = desk.report.passed;
    if (length) return `You went past ${length.toLocaleString("en")} unfinished sentence${length > 1 ? "s" : ""}.`;
    return data.ending || "There are no more sentences here.";
  }

  fitToWindow() {
    const { root } = this.editor;
    const top = root.getBoundingClientRect().top + (document.querySelector("[data-testid=stMain]")?.scrollTop ?? 0);
    root.style.setProperty("--top", `${Math.round(top)}px`);
  }

  // Drawing anew for no reason would pull the words from under the pointer.
  drawIfChanged() {
    const { desk, data } = this;
    const picture = JSON.stringify([this.shown, desk.place, desk.selection, data.labels, data.names, data.colours, data.guidelines, this.saving, desk.refusal, desk.item || this.ending]);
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

  line(sentence, range = null) {
    const { names, colours } = this.data;
    const spans = sentence.spans.toSorted((one, other) => one.start - other.start || other.end - one.end);
    const over = (start, end) => spans.flatMap((span, at) => (span.start <= start && end <= span.end ? [at] : []));
    const { asked, parts = [] } = sentence;
    const words = wordsOf(sentence, range ?? []);
    const pieces = words.flatMap(({ start, end, text, gap }, token) => [
      { text, token, spans: over(start, end) },
      ...(gap ? [{ text: gap, token: null, spans: over(end - 1, end + 1) }] : []),
    ]);
    const line = drawPieces({ pieces, spans: spans.map((span) => ({ ...span, label: names[span.label] })) }, colours);
    line.querySelectorAll(".token").forEach((node, at) => {
      node.word = words[at];
      node.classList.toggle("selected", Boolean(range) && overlaps(words[at], ...range));
      const isIn = (stretch) => overlaps(words[at], stretch.start, stretch.end);
      if (asked && !asked.label) node.classList.add([asked, ...spans].some(isIn) ? "asked" : "unasked");
      node.classList.toggle("answered", parts.some(isIn));
    });
    for (const mark of line.querySelectorAll("mark")) {
      mark.span = spans[mark.dataset.span];
      mark.classList.toggle("questioned", mark.span === inQuestion(sentence));
      mark.classList.toggle("picked", this.desk.nests && Boolean(range) && mark.span === this.desk.selectedSpan);
      mark.classList.toggle("continues", mark.span.end > sentence.end);
      mark.classList.toggle("continued", mark.span.start < sentence.start);
    }
    return line;
  }

  otherLine(item) {
    const { range, item: current } = this.desk;
    const isSelected = range && item.document === current.document && overlaps(item, ...range);
    if (this.lines.has(item) && !isSelected) return this.lines.get(item);
    const line = this.line(item, isSelected ? range : null);
    line.classList.add("other", item.isTaken ? "taken" : item.status);
    if (!item.isTaken) line.act = () => this.editor.run({ act: (desk) => desk.turnTo(item.id), worksAtEnd: true });
    if (!isSelected) this.lines.set(item, line);
    return line;
  }

  currentLine() {
    const { item, range, report } = this.desk;
    const back = report.passed.length ? this.button(RETURN.title, "", () => this.editor.run(RETURN)) : "";
    const line = item ? this.line(item, range) : element("div", "end", this.ending, " ", back);
    line.classList.add("current");
    line.dataset.id = item?.id ?? "";
    return line;
  }

  // Each annotator's spans, with those that all agree on in the background.
  readings(item) {
    const { readings = [], status } = item;
    const people = readings.filter((each) => !each.isHint);
    return (readings.length > 1 || status === "disputed" ? readings : []).map((reading) => {
      const line = this.line({ ...item, spans: reading.spans });
      for (const mark of line.querySelectorAll("mark")) {
        const isAgreed = people.length > 1 && people.every((each) => each.spans.some((other) => isSameSpan(mark.span, other)));
        mark.classList.toggle("agreed", isAgreed);
        mark.act = () => this.editor.run({ act: (desk) => toggleSpan(desk, mark.span) });
      }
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
    const context = (words) => element("div", "context", words ? this.line({ ...words, spans: desk.item.spans }, desk.range) : "");
    const readings = this.readings(desk.item);
    const answer = readings.length ? element("div", "reading ruling", element("span", "", "Ruling"), current) : current;
    return [context(desk.item.before), ...readings, answer, context(desk.item.after)];
  }

  get question() {
    const { item } = this.desk;
    if (!item?.asked) return item?.note ?? "";
    if (!item.asked.label) return "Label the bold words, with each span to its ends. The grey ones stay unknown.";
    const name = this.data.names[item.asked.label];
    return inQuestion(item) ? `Is the highlighted span ${name}?` : `Mark every ${name} here, if any, and press Enter.`;
  }

  trouble() {
    const { conflict, refusal, item } = this.desk;
    if (!conflict) return refusal ? element("div", "trouble", `Not saved. ${refusal.text}`) : "";
    const spans = conflict.spans.map(([start, end, label]) => ({ start, end, label }));
    const status = (each) => STATUSES[each.status].toLowerCase();
    const words = `This sentence was changed in another tab. The saved version is above (${status(item)}). Yours (${status(conflict)}) is:`;
    return element("div", "trouble", words, this.line({ ...item, cuts: conflict.cuts, spans }));
  }

  cutter() {
    const { mode } = this.editor;
    if (!(mode instanceof Cutting)) return "";
    const gap = (at) => {
      const button = this.button("|", "", () => this.editor.finishMode({ at }));
      button.classList.toggle("chosen", at === mode.at);
      return button;
    };
    return element("div", "cutter", ...mode.letters.flatMap((letter, at) => [at ? gap(at) : "", letter.text]));
  }

  status() {
    const { item, place, order } = this.desk;
    const facts = [
      this.data.layout === "document" && item?.title,
      ["list", "lines"].includes(this.data.layout) && item && `${place + 1} of ${order.length}`,
      item && (item.parts.length ? "Accepted where underlined" : STATUSES[item.status]),
      this.shown.some((each) => each.isTaken) && "grey sentences are someone else's",
      item?.spans.some((span) => span.suggested) && "dashed spans are suggestions",
      item?.isScoring && isOpen(item) && "drawn at random, for scoring",
    ];
    const message = element("span", "message", this.editor.message ?? "");
    return element("div", "status", element("span", "", facts.filter(Boolean).join(" · ")), message, element("span", "saved", this.saving));
  }

  // It is drawn only when it changes, so that it stays scrolled as it is.
  drawSide() {
    const { labels, colours, guidelines } = this.data;
    const picture = JSON.stringify([labels, colours, guidelines, Boolean(this.desk.conflict)]);
    if (picture === this.sidePicture) return;
    this.sidePicture = picture;
    const fold = (title, open, ...children) => Object.assign(element("details", "", element("summary", "", title), ...children), { open });
    const rules = labels.filter((each) => each.guideline).map((each) => element("p", "", element("b", "", each.name), "\n", each.guideline));
    const hints = element("div", "hints", ...HINTS.map(([keys, meaning]) => element("span", "", element("kbd", "", keys), meaning)));
    this.side.replaceChildren(
      this.buttons("labels", (command) => command.label),
      guidelines || rules.length ? fold("Guidelines", true, element("p", "", guidelines), ...rules) : "",
      fold("Keys", !guidelines && !rules.length, hints),
    );
  }

  // The page moves only if the current sentence would be out of sight.
  keepInSight(page, current, scrolled) {
    const isInSight = scrolled <= current.offsetTop && current.offsetTop + current.offsetHeight <= scrolled + page.clientHeight;
    page.scrollTop = isInSight || this.drawnId === this.desk.item?.id ? scrolled : current.offsetTop - 80;
    this.drawnId = this.desk.item?.id;
  }

  draw() {
    const { desk, data } = this;
    const names = JSON.stringify([data.names, data.colours]);
    if (names !== this.names) [this.names, this.lines] = [names, new WeakMap()];
    const [scrolled, current] = [this.sheet.scrollTop, this.currentLine()];
    this.sheet.className = `page ${data.layout}`;
    updateChildren(this.sheet, this.page(current));
    const comments = (desk.item?.comments ?? []).map(([name, text]) => element("div", "comment", element("b", "", name), " ", text));
    this.drawSide();
    this.below.replaceChildren(
      this.cutter(),
      this.trouble(),
      element("div", "note", this.question),
      ...comments,
      this.status(),
      this.buttons("commands", (command) => command.title && !command.isMinor),
      this.buttons("tools", (command) => command.isMinor),
    );
    if (data.layout === "document" || data.layout === "lines") this.keepInSight(this.sheet, current, scrolled);
    this.picture = null;
  }
}
