// The annotator's view, keys and mouse.

const COMMANDS = [
  ["Accept", "Enter", (desk) => desk.finish("accepted")],
  ["Skip", "s", (desk) => desk.finish("skipped")],
  ["Flag", "f", (desk) => desk.finish("flagged")],
  ["Back", "ArrowUp", (desk) => desk.goTo(desk.place - 1), true],
  ["Next", "ArrowDown", (desk) => desk.goTo(desk.place + 1)],
  ["Undo", "z", (desk) => desk.undo(), true],
  ["Redo", "y", (desk) => desk.redo(), true],
  ["Delete span", "Backspace", (desk) => desk.remove()],
];
const KEY_NAMES = { ArrowUp: "↑", ArrowDown: "↓", Backspace: "⌫" };
const HINTS = [
  ["← →", "select a word"],
  ["Shift ← →", "select more"],
  ["Space", "next span"],
  ["[ ]", "move its start"],
  [", .", "move its end"],
  ["n", "label by name"],
  ["x", "cut a word (or Alt-drag)"],
  ["/", "split the sentence here"],
  ["j", "join the next"],
];
const MORE_KEYS = {
  Delete: (desk) => desk.remove(),
  " ": (desk, event) => desk.selectNextSpan(event.shiftKey ? -1 : 1),
  "[": (desk) => desk.resize(-1, 0),
  "]": (desk) => desk.resize(1, 0),
  ",": (desk) => desk.resize(0, -1),
  ".": (desk) => desk.resize(0, 1),
  "/": (desk) => desk.split(),
  j: (desk) => desk.join(),
  Escape: (desk) => void (desk.selection = null),
  ArrowLeft: (desk, event) => moveSelection(desk, -1, event.shiftKey),
  ArrowRight: (desk, event) => moveSelection(desk, 1, event.shiftKey),
};
const characters = (text) => Array.from(new Intl.Segmenter().segment(text), (each) => each.segment);

function moveSelection(desk, step, extend) {
  if (!desk.selection) desk.select(step > 0 ? 0 : Infinity);
  else if (extend) desk.select(desk.selection.anchor, desk.selection.head + step);
  else desk.select(step > 0 ? desk.range[1] : desk.range[0] - 1);
}

class Editor {
  constructor(parent) {
    this.outbox = new Outbox();
    this.desk = new Desk(this.outbox);
    this.root = parent.appendChild(element("div", "editor"));
    this.root.tabIndex = 0;
    this.root.addEventListener("keydown", (event) => this.onKey(event));
    this.root.addEventListener("mousedown", (event) => this.onPress(event));
    this.root.addEventListener("mousemove", (event) => this.onDrag(event));
    this.root.addEventListener("mouseup", (event) => this.onRelease(event));
    this.root.addEventListener("mouseleave", () => (this.drag = null));
    this.warnBeforeLeaving = (event) => this.root.isConnected && this.outbox.waiting.length && event.preventDefault();
    window.addEventListener("beforeunload", this.warnBeforeLeaving);
  }

  receive(data, post) {
    const isNewSource = data.source !== this.data?.source;
    this.data = data;
    this.outbox.post = post;
    this.outbox.acknowledge(data.receipts);
    this.desk.receive(data);
    if (!this.drag && this.drawn !== this.picture()) this.draw();
    if (isNewSource && !document.activeElement.matches("input[type=text]:not([role=combobox])")) this.root.focus({ preventScroll: true });
  }

  run(command, event, worksAtEnd = false) {
    if (this.desk.reshaping) this.message = "One moment.";
    else if (this.desk.item || worksAtEnd) this.message = command(this.desk, event);
    this.draw();
  }

  onKey(event) {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const isChord = (event.ctrlKey || event.metaKey) && !event.altKey;
    if (key === "Tab" || (isChord && key !== "z" && key !== "y")) return;
    event.preventDefault();
    event.stopPropagation(); // c and r are Streamlit's own shortcuts
    const label = this.data.labels.find((each) => each.key === key);
    const command = COMMANDS.find((each) => each[1] === (key === "z" && event.shiftKey ? "y" : key));
    if (this.mode) this.run(() => this.onModalKey(event.key));
    else if (label) this.run((desk) => desk.label(label.name));
    else if (command) this.run(command[2], event, command[3]);
    else if (key === "x" || key === "n") this.run(() => this.enterMode(key));
    else if (MORE_KEYS[key]) this.run(MORE_KEYS[key], event);
  }

  enterMode(key) {
    if (!this.desk.range) return "Select a word first.";
    if (key === "x" && characters(this.desk.item.tokens[this.desk.range[0]]).length < 2) return "That word has only one character.";
    this.mode = key === "x" ? { cut: 1 } : { typed: "" };
    return this.onModalKey("");
  }

  onModalKey(key) {
    const { desk, mode } = this;
    if (key === "Escape" || key === "Enter") this.mode = null;
    if (key === "Escape") return;
    if (mode.cut) {
      const [token] = desk.range;
      const letters = characters(desk.item.tokens[token]);
      mode.cut = Math.max(1, Math.min(mode.cut + (key === "ArrowRight") - (key === "ArrowLeft"), letters.length - 1));
      const pieces = [letters.slice(0, mode.cut).join(""), letters.slice(mode.cut).join("")];
      if (key !== "Enter") return `Cut: ${pieces.join(" | ")}   Move with ← →, then Enter.`;
      desk.cutToken(token, pieces);
      return desk.select(token);
    }
    mode.typed = key === "Backspace" ? mode.typed.slice(0, -1) : mode.typed + (key.length === 1 ? key.toLowerCase() : "");
    const names = this.data.labels.map((each) => each.name).filter((name) => name.toLowerCase().startsWith(mode.typed));
    names.sort((left, right) => left.length - right.length);
    if (key === "Enter") return names.length ? desk.label(names[0]) : "No label starts so.";
    return `Label: ${mode.typed}▏ ${names.slice(0, 8).join(", ")}`;
  }

  tokenAt(event) {
    return event.target.closest(".current") && event.target.dataset.token ? Number(event.target.dataset.token) : null;
  }

  // How many characters of the word lie before the pointer.
  lettersBefore(token, event) {
    const range = document.createRange();
    let offset = 0;
    return characters(this.desk.item.tokens[token]).filter((letter) => {
      range.setStart(this.words[token].firstChild, offset);
      range.setEnd(this.words[token].firstChild, (offset += letter.length));
      const box = range.getBoundingClientRect();
      return box.x + box.width / 2 < event.clientX;
    }).length;
  }

  onPress(event) {
    event.preventDefault();
    this.root.focus({ preventScroll: true });
    this.mode = null;
    const token = this.tokenAt(event);
    if (token === null) return event.target.closest("button, .other")?.act?.();
    const anchor = event.shiftKey && this.desk.selection ? this.desk.selection.anchor : token;
    this.drag = { anchor, letter: event.altKey ? this.lettersBefore(token, event) : null };
    this.onDrag(event);
  }

  onDrag(event) {
    const token = this.tokenAt(event);
    if (!this.drag || token === null) return;
    this.desk.select(this.drag.anchor, token);
    this.drawSelection();
  }

  onRelease(event) {
    const { drag, desk } = this;
    this.drag = this.message = null;
    if (!drag) return;
    const [start, end] = desk.range;
    const span = desk.item.spans.find((each) => each.start <= start && end <= each.end);
    if (drag.letter !== null && end - start === 1) {
      const letters = characters(desk.item.tokens[start]);
      const [from, to] = [drag.letter, this.lettersBefore(start, event)].sort((left, right) => left - right);
      const pieces = [letters.slice(0, from), letters.slice(from, to), letters.slice(to)].map((each) => each.join("")).filter(Boolean);
      if (pieces.length > 1) desk.cutToken(start, pieces);
      desk.select(start + (from > 0 && pieces.length > 1));
    } else if (span && end - start === 1) desk.select(span.start, span.end - 1);
    this.draw();
  }

  button(title, key, act) {
    const button = element("button", "", key ? element("kbd", "", KEY_NAMES[key] ?? key) : "", title);
    Object.assign(button, { act, tabIndex: -1 });
    return button;
  }

  drawSelection() {
    const [start, end] = this.desk.range ?? [0, 0];
    this.words.forEach((word, at) => word.classList.toggle("selected", start <= at && at < end));
  }

  drawPage() {
    const { desk, data } = this;
    const [current, words] = desk.item ? drawSentence(desk.item, data.colours) : [element("div", "end", this.endMessage()), []];
    current.classList.add("current");
    current.dataset.id = desk.item?.id ?? "";
    this.words = words;
    if (data.layout !== "document") {
      return [current, [element("div", "context", desk.item?.before ?? ""), current, element("div", "context", desk.item?.after ?? "")]];
    }
    const lines = desk.order.map((id, place) => {
      if (place === desk.place) return current;
      const [line] = drawSentence(desk.items.get(id), data.colours);
      line.classList.add("other", desk.items.get(id).status);
      return Object.assign(line, { act: () => this.run(() => desk.goTo(place), null, true) });
    });
    return [current, desk.item ? lines : [...lines, current]];
  }

  endMessage() {
    return this.outbox.waiting.length ? "Fetching more…" : "There are no more sentences here.";
  }

  drawStatus() {
    const { item, place, order } = this.desk;
    const facts = [
      this.data.layout !== "stream" && item && `${place + 1} of ${order.length}`,
      item && { new: "Not yet accepted", accepted: "Accepted", skipped: "Skipped", flagged: "Flagged" }[item.status],
      item?.spans.some((span) => span.suggested) && "dashed spans are suggestions",
      item?.heldOut && item.status !== "accepted" && "drawn at random, for scoring",
    ];
    const saved = element("span", "saved", this.outbox.waiting.length ? "Saving…" : "Saved");
    return element("div", "status", element("span", "", facts.filter(Boolean).join(" · ")), element("span", "message", this.message ?? ""), saved);
  }

  // All that is on show. Drawing anew for no reason would pull the words from under the pointer.
  picture() {
    const { desk, data } = this;
    const shown = data.layout === "stream" ? [desk.item] : desk.order.map((id) => desk.items.get(id));
    return JSON.stringify([shown, desk.place, desk.selection, data.labels, data.colours, this.outbox.waiting.length > 0]);
  }

  draw() {
    const { desk, data } = this;
    const labels = data.labels.map(({ name, key }) => {
      const button = this.button(name, key, () => this.run(() => desk.label(name)));
      button.style.setProperty("--colour", data.colours[name]);
      return button;
    });
    const commands = COMMANDS.map(([title, key, command, worksAtEnd]) => this.button(title, key, () => this.run(command, null, worksAtEnd)));
    const [current, lines] = this.drawPage();
    const scrolled = this.page?.scrollTop ?? 0;
    this.page = element("div", `page ${data.layout}`, ...lines);
    this.root.replaceChildren(
      element("div", "labels", ...labels),
      this.page,
      element("div", "note", desk.item?.note ?? ""),
      this.drawStatus(),
      element("div", "commands", ...commands),
      element("div", "hints", ...HINTS.map(([keys, meaning]) => element("span", "", element("kbd", "", keys), meaning))),
    );
    if (data.layout === "document") this.page.scrollTop = this.drawnId === desk.item?.id ? scrolled : current.offsetTop - 80;
    this.drawnId = desk.item?.id;
    this.drawn = this.picture();
    this.drawSelection();
  }
}

export default function ({ parentElement, data, setStateValue }) {
  if (!parentElement.editor?.root.isConnected) parentElement.editor = new Editor(parentElement);
  parentElement.editor.receive(data, (parcel) => setStateValue("parcel", parcel));
}
