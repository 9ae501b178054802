// The annotator: from keys and clicks to commands.

const DOUBLE_CLICK_MS = 350;
const NOTICE_MS = 600; // after a refusal has turned the page back, keys on their way must not accept it

class Editor {
  constructor(parent, outbox) {
    this.root = parent.appendChild(element("div", "editor"));
    this.root.tabIndex = 0;
    this.desk = new Desk(outbox);
    this.view = new View(this);
    this.mouse = new Mouse(this);
    this.root.addEventListener("keydown", (event) => this.onKey(event));
    document.addEventListener("keydown", this.onStrayKey);
  }

  // Streamlit's notice of a lost connection takes the focus, and gives it back to nobody.
  onStrayKey = (event) => {
    if (!this.root.isConnected) return document.removeEventListener("keydown", this.onStrayKey);
    if (event.target !== document.body) return;
    this.root.focus({ preventScroll: true });
    this.onKey(event);
  };

  receive(data) {
    const [isNewSource, before] = [data.source !== this.data?.source, this.desk.item?.id];
    const wasReshaping = this.desk.reshaping;
    this.data = data;
    this.desk.receive(data);
    if (this.desk.item?.id !== before || wasReshaping) this.mode = this.message = this.mouse.drag = null;
    if (!this.mouse.drag) this.view.drawIfChanged();
    this.view.fitToWindow();
    this.tellPlace();
    if (isNewSource && !document.activeElement.matches("input[type=text]:not([role=combobox])")) this.root.focus({ preventScroll: true });
  }

  get isPlaceKnown() {
    const [own, known] = [this.desk.report, this.data.report];
    return JSON.stringify(own) === JSON.stringify(known) || !(own.is_touched || known.is_touched);
  }

  tellPlace() {
    const report = JSON.stringify(this.desk.report);
    if (this.isPlaceKnown || (report === this.told?.report && Date.now() - this.told.at < RESEND_MS)) return;
    this.told = { report, at: Date.now() };
    this.post("report", this.desk.report);
  }

  say(message) {
    this.message = message;
    this.desk.isTouched = true;
    this.view.draw();
    if (!this.desk.item || this.data.isPreview) this.tellPlace();
  }

  run({ act, finishes, worksAtEnd }) {
    const { desk } = this;
    this.mode = null;
    if (desk.reshaping) return this.say("One moment.");
    if (finishes && Date.now() - desk.refusal?.at < NOTICE_MS) return;
    if (desk.conflict && !CONFLICT_COMMANDS.some((command) => command.act === act)) return;
    this.say(desk.item || worksAtEnd ? act(desk, this) : null);
  }

  // The second click of a double click would finish a sentence that nobody has seen.
  click(command, event) {
    const isSecond = event.detail === 2 || event.timeStamp - this.movedOnAt < DOUBLE_CLICK_MS;
    if (command.finishes && isSecond) return;
    if (command.finishes || this.desk.conflict) this.movedOnAt = event.timeStamp;
    this.run(command);
  }

  onKey(event) {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const isChord = (event.ctrlKey || event.metaKey) && !event.altKey;
    if (key === "Tab" || (isChord && key !== "z" && key !== "y")) return;
    event.preventDefault();
    event.stopPropagation(); // c and r are Streamlit's own shortcuts
    if (this.mode) return this.onModalKey(key);
    const commands = commandsFor(this.desk, this.data);
    const withKey = (wanted) => commands.find((each) => each.key === wanted);
    const command = (event.shiftKey && withKey(`Shift+${key}`)) || withKey(key);
    if (command && !(command.finishes && event.repeat)) this.run(command);
  }

  enter(Mode) {
    if (!this.desk.range) return "Select a word first.";
    const mode = new Mode(this.desk, this.data.labels);
    if (mode.lack) return mode.lack;
    this.mode = mode;
    return mode.press("");
  }

  onModalKey(key) {
    if (key === "Enter") return this.finishMode();
    if (key === "Escape") this.mode = null;
    this.say(this.mode?.press(key));
  }

  finishMode(choice = {}) {
    const mode = Object.assign(this.mode, choice);
    this.run({ act: () => mode.finish() });
  }

  // The field lies outside the view, which may be drawn anew while someone types.
  openComment() {
    const { id } = this.desk.item;
    const field = this.root.querySelector("input") ?? this.root.appendChild(element("input"));
    Object.assign(field, { placeholder: "Your comment, then Enter", maxLength: 2000, ariaLabel: "Comment" }).focus();
    field.onkeydown = (event) => {
      event.stopPropagation();
      if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
      if (event.key === "Enter" && field.value.trim()) addComment(this.desk, id, field.value.trim());
      this.root.focus({ preventScroll: true });
      field.remove();
      this.say(null);
    };
  }
}

export default function ({ parentElement, data, setStateValue }) {
  const outbox = Outbox.of(data.scope);
  if (!parentElement.editor?.root.isConnected) parentElement.editor = new Editor(parentElement, outbox);
  outbox.connect("editor", parentElement.editor.root, (parcel) => setStateValue("parcel", parcel));
  parentElement.editor.post = setStateValue;
  parentElement.editor.receive(data);
}
