// The editor's buttons and keys. `finishes` marks those that move on to a sentence not yet seen.

const COMMANDS = [
  { title: "Accept", key: "Enter", act: acceptSentence, finishes: true },
  { title: "Accept the document", key: "Shift+Enter", act: acceptDocument, finishes: true, when: (data) => data.layout === "document" },
  { title: "Take the next answer", key: "=", act: takeNextReading, when: (data) => data.sender.settles && data.layout !== "lines" },
  { title: "Skip", key: "s", act: skip, finishes: true },
  { title: "Flag", key: "f", act: flag, finishes: true },
  { title: "Back", key: "ArrowUp", act: (desk) => desk.goTo(desk.place - 1, -1), worksAtEnd: true },
  { title: "Next", key: "ArrowDown", act: (desk) => desk.goTo(desk.place + 1) },
  { title: "Undo", key: "z", act: (desk) => desk.undo(), worksAtEnd: true },
  { title: "Redo", key: "y", act: (desk) => desk.redo(), worksAtEnd: true },
  { title: "Delete span", key: "Backspace", act: removeSpan, isMinor: true },
  { title: "Add another label", key: "+", act: addAnother, isMinor: true, when: (data) => data.nests },
  { title: "Cut the word", key: "x", act: (_, editor) => editor.enter(Cutting), isMinor: true },
  { title: "Split here", key: "/", act: splitSentence, isMinor: true },
  { title: "Join the next", key: "j", act: joinNext, isMinor: true },
  { title: "Comment", key: ";", act: (_, editor) => editor.openComment(), isMinor: true, when: (data) => data.isTeam },
  { key: "Delete", act: removeSpan },
  { key: "n", act: (_, editor) => editor.enter(Naming) },
  { key: "Shift+n", act: (_, editor) => editor.enter(Naming) },
  { key: " ", act: (desk) => selectNextSpan(desk, 1) },
  { key: "Shift+ ", act: (desk) => selectNextSpan(desk, -1) },
  { key: "[", act: (desk) => moveEdge(desk, "start", -1) },
  { key: "]", act: (desk) => moveEdge(desk, "start", 1) },
  { key: ",", act: (desk) => moveEdge(desk, "end", -1) },
  { key: ".", act: (desk) => moveEdge(desk, "end", 1) },
  { key: "{", act: (desk) => moveEdge(desk, "start", -1, true) },
  { key: "}", act: (desk) => moveEdge(desk, "start", 1, true) },
  { key: "<", act: (desk) => moveEdge(desk, "end", -1, true) },
  { key: ">", act: (desk) => moveEdge(desk, "end", 1, true) },
  { key: "Escape", act: (desk) => void (desk.selection = null) },
  { key: "Shift+z", act: (desk) => desk.redo(), worksAtEnd: true },
  { key: "ArrowLeft", act: (desk) => moveSelection(desk, -1, false) },
  { key: "ArrowRight", act: (desk) => moveSelection(desk, 1, false) },
  { key: "Shift+ArrowLeft", act: (desk) => moveSelection(desk, -1, true) },
  { key: "Shift+ArrowRight", act: (desk) => moveSelection(desk, 1, true) },
];
const CONFLICT_COMMANDS = [
  { title: "Keep the saved one", key: "Escape", act: (desk) => desk.settleConflict(false) },
  { title: "Replace it with mine", key: "y", act: (desk) => desk.settleConflict(true) },
];
// In the pass for a later label, these take the place of the commands with the same keys.
const PASS_COMMANDS = [
  { title: "Yes", key: "y", act: (desk) => judge(desk, true), finishes: true },
  { title: "No", key: "n", act: (desk) => judge(desk, false), finishes: true },
  { title: "Right as shown, with no other", key: "Enter", act: acceptSentence, finishes: true },
  { key: "f", act: () => "An accepted sentence is flagged under Review." },
  { key: "=", act: () => {} },
];
const RETURN = { title: "Return to them", act: (desk) => desk.returnToPassed(), worksAtEnd: true };
const HINTS = [
  ["← →", "select a word"],
  ["Shift ← →", "select more"],
  ["Space", "next span"],
  ["[ ]", "move its start"],
  [", .", "move its end"],
  ["{ } < >", "by letters"],
  ["N", "label by name"],
];

function commandsFor(desk, data) {
  if (desk.conflict) return CONFLICT_COMMANDS;
  const labels = data.labels.map(({ id, name, key }) => ({ label: name, key, act: () => labelSelection(desk, id) }));
  const first = desk.item?.asked?.label ? PASS_COMMANDS : [];
  const isOn = (command) => (command.when?.(data) ?? true) && !first.some((each) => each.key === command.key);
  return [...labels, ...first, ...COMMANDS.filter(isOn)];
}

// A mode takes all keys until Enter or Escape.
class Cutting {
  constructor(desk) {
    [this.desk, this.at] = [desk, 1];
    this.letters = lettersOf(wordsOf(desk.item).find((word) => overlaps(word, ...desk.range)) ?? { text: "" });
    this.lack = this.letters.length < 2 && "That word has only one character.";
  }

  press(key) {
    this.at = Math.max(1, Math.min(this.at + (key === "ArrowRight") - (key === "ArrowLeft"), this.letters.length - 1));
    return "Click where to cut it, or move with ← → and press Enter.";
  }

  finish() {
    const [{ start }, { start: end }] = [this.letters[0], this.letters[this.at]];
    this.desk.edit((item) => cutWords(this.desk, item, [end]));
    this.desk.select({ start, end });
  }
}

class Naming {
  constructor(desk, labels) {
    [this.desk, this.labels, this.typed] = [desk, labels, ""];
  }

  get names() {
    const names = this.labels.map((each) => each.name).filter((name) => name.toLowerCase().startsWith(this.typed));
    return names.sort((left, right) => left.length - right.length);
  }

  press(key) {
    this.typed = key === "Backspace" ? this.typed.slice(0, -1) : this.typed + (key.length === 1 ? key : "");
    return `Label: ${this.typed}▏ ${this.names.slice(0, 8).join(", ")}`;
  }

  finish() {
    return this.names.length ? labelSelection(this.desk, this.labels.find((each) => each.name === this.names[0]).id) : "No label starts so.";
  }
}
