// Selecting words, and parts of words, with the pointer.

const STILL_PIXELS = 6; // a click may wander so far

class Mouse {
  constructor(editor) {
    this.editor = editor;
    this.desk = editor.desk;
    editor.root.addEventListener("mousedown", (event) => this.onPress(event));
    editor.root.addEventListener("mousemove", (event) => this.onDrag(event));
    editor.root.addEventListener("mouseup", (event) => this.onRelease(event));
    editor.root.addEventListener("mouseleave", () => (this.drag = null));
  }

  // Of a sentence that a selection may run into. A span's label stands for its last word.
  wordAt({ target }) {
    const isReachable = target.closest(this.desk.task === "spans" ? ".current, .context, .document .other" : ".current");
    const node = target.matches(".label") ? [...target.parentNode.querySelectorAll(".token")].at(-1) : target;
    return (isReachable && node?.word) || null;
  }

  // The letter under the pointer, or the nearest of that word.
  letterAt(word, { target, clientX, clientY }) {
    if (!target.word) return word;
    const [range, text] = [document.createRange(), target.firstChild];
    let offset = 0;
    const distances = lettersOf(word).map((letter) => {
      range.setStart(text, offset);
      range.setEnd(text, (offset += letter.text.length));
      const box = range.getBoundingClientRect();
      return { letter, far: Math.hypot(box.x + box.width / 2 - clientX, box.y + box.height / 2 - clientY) };
    });
    return distances.sort((left, right) => left.far - right.far)[0].letter;
  }

  // The selection may have cut a word into parts on the page.
  wholeWord({ start, end }) {
    return this.desk.words.find((word) => overlaps(word, start, end));
  }

  onPress(event) {
    const { editor, desk } = this;
    if (event.button || event.target.matches("input, summary")) return;
    event.preventDefault();
    editor.root.focus({ preventScroll: true });
    const part = this.wordAt(event) ?? (event.target.closest(".document .other") && event.target.word);
    const letter = part && this.letterAt(part, event);
    const extended = event.shiftKey && part && desk.selection?.anchor;
    const labelled = event.target.matches(".label") && event.target.parentNode.span;
    if (!extended) event.target.closest("button, .other, .reading mark")?.act?.(event);
    const word = part && desk.item && !desk.conflict && !desk.reshaping && this.wholeWord(letter);
    if (!word) return;
    editor.mode = null;
    desk.isTouched = true;
    this.drag = { word, letter, labelled, extended, x: event.clientX, selected: desk.selectedSpan, isDouble: event.detail > 1 };
    this.show(extended || word, word);
  }

  // Within one word, or with Alt, a drag takes letters. Otherwise it takes whole words.
  onDrag(event) {
    const { drag } = this;
    const part = drag && this.wordAt(event);
    if (!part) return;
    const letter = this.letterAt(part, event);
    const word = this.wholeWord(letter);
    drag.hasMoved ||= word.start !== drag.word.start || Math.abs(event.clientX - drag.x) > STILL_PIXELS;
    if (!drag.hasMoved) return;
    const byLetters = event.altKey || (word.start === drag.word.start && !drag.extended);
    this.show(drag.extended || (byLetters ? drag.letter : drag.word), byLetters ? letter : word);
  }

  show(anchor, head) {
    const before = String(this.desk.range);
    this.desk.select(anchor, head);
    if (String(this.desk.range) !== before) this.editor.view.draw();
  }

  // A click in a span selects the innermost, and another selects just that word of it.
  onRelease() {
    const { drag, desk } = this;
    this.drag = null;
    if (!drag || !desk.range) return;
    const around = desk.item.spans.filter((span) => overlaps(span, drag.word.start, drag.word.end));
    const span = drag.labelled || around.sort((one, other) => one.end - one.start - (other.end - other.start))[0];
    if (span && !drag.hasMoved && !drag.extended && (drag.labelled || (span !== drag.selected && !drag.isDouble))) selectSpan(desk, span);
    this.editor.say(null);
  }
}
