// Selecting words, and parts of words, with the pointer.

class Mouse {
  constructor(editor) {
    this.editor = editor;
    this.desk = editor.desk;
    editor.root.addEventListener("mousedown", (event) => this.onPress(event));
    editor.root.addEventListener("mousemove", (event) => this.onDrag(event));
    editor.root.addEventListener("mouseup", (event) => this.onRelease(event));
    editor.root.addEventListener("mouseleave", () => (this.drag = null));
  }

  tokenAt({ target }, within) {
    return target.closest(within) && target.dataset.token ? Number(target.dataset.token) : null;
  }

  // How many characters of the word lie before the pointer.
  lettersBefore(token, event) {
    const [range, text] = [document.createRange(), this.editor.view.words[token].firstChild];
    let offset = 0;
    return characters(this.desk.item.tokens[token]).filter((letter) => {
      range.setStart(text, offset);
      range.setEnd(text, (offset += letter.length));
      const box = range.getBoundingClientRect();
      return box.x + box.width / 2 < event.clientX;
    }).length;
  }

  onPress(event) {
    const { editor, desk } = this;
    if (event.button || event.target.matches("input")) return;
    event.preventDefault();
    editor.root.focus({ preventScroll: true });
    const token = this.tokenAt(event, ".current, .document .other");
    event.target.closest("button, .other, .reading mark")?.act?.(event);
    if (token === null || desk.conflict || desk.reshaping) return;
    editor.mode = null;
    const anchor = event.shiftKey && desk.selection ? desk.selection.anchor : token;
    this.drag = { anchor, selected: desk.selectedSpan, letter: event.altKey ? this.lettersBefore(token, event) : null };
    this.selectTo(token);
  }

  onDrag(event) {
    const token = this.tokenAt(event, ".current");
    if (this.drag && token !== null) this.selectTo(token);
  }

  selectTo(token) {
    this.desk.select(this.drag.anchor, token);
    this.editor.view.drawSelection();
  }

  // A click in a span selects the span, and another selects just that word of it.
  onRelease(event) {
    const { drag, desk } = this;
    this.drag = null;
    if (!drag || !desk.range) return;
    const [start, end] = desk.range;
    const span = desk.item.spans.find((each) => each.start <= start && end <= each.end);
    if (end - start === 1 && drag.letter !== null) this.cutOut(start, drag.letter, this.lettersBefore(start, event));
    else if (end - start === 1 && span && span.start !== drag.selected?.start) desk.select(span.start, span.end - 1);
    this.editor.say(null);
  }

  cutOut(token, ...edges) {
    const letters = characters(this.desk.item.tokens[token]);
    const [from, to] = edges.sort((left, right) => left - right);
    const pieces = [letters.slice(0, from), letters.slice(from, to), letters.slice(to)].map((each) => each.join("")).filter(Boolean);
    if (pieces.length > 1) cutToken(this.desk, token, pieces);
    this.desk.select(token + (from > 0 && pieces.length > 1));
  }
}
