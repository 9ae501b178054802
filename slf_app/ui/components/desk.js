// What is being edited: the sentences in order, the selection, and the steps to undo. No DOM here.
// Offsets count the characters of the document, and a span's label is its id.

const PROTOCOL = 3;
const overlaps = (span, start, end) => span.start < end && start < span.end;
const isSameSpan = (one, other) => one.start === other.start && one.end === other.end && one.label === other.label;
const lacking = (spans, others) => spans.filter((span) => !others.some((each) => isSameSpan(each, span) && each.suggested === span.suggested));
const isOpen = ({ asked, known, status, isTaken }) => (asked?.label ? !known.includes(asked.label) : ["new", "disputed"].includes(status) && !isTaken);
const triples = (spans) => spans.map((span) => [span.start, span.end, span.label]);

// A sentence's words, cut wherever an annotator cut one or a span has an edge.
function wordsOf({ tokens, starts, spaced, cuts = [], spans = [], readings = [] }, more = []) {
  const marked = [spans, ...readings.map((each) => each.spans)].flat().flatMap((span) => [span.start, span.end]);
  const edges = [...new Set([...cuts, ...marked, ...more])].sort((left, right) => left - right);
  return tokens.flatMap((token, at) => {
    const [letters, first] = [[...token], starts[at]];
    const last = first + letters.length;
    return [...edges.filter((edge) => first < edge && edge < last), last].map((end, part, ends) => {
      const start = ends[part - 1] ?? first;
      return { start, end, text: letters.slice(start - first, end - first).join(""), gap: end === last ? spaced[at] : "" };
    });
  });
}

class Desk {
  constructor(outbox) {
    this.outbox = outbox;
    this.items = new Map();
    this.conflicts = new Map(); // by sentence: this tab's event that another tab came before
    this.startAfresh();
  }

  startAfresh() {
    Object.assign(this, { order: [], place: 0, reached: 0, past: [], future: [], selection: null, touched: null });
    Object.assign(this, { passed: new Set(), isTouched: false });
  }

  // The server looks for more beyond the sentences that were passed without an answer.
  get report() {
    const passed = this.order.filter((id) => this.passed.has(id) && isOpen(this.items.get(id)));
    return { source: this.source, passed, is_touched: this.isTouched };
  }

  // Once suggestions come from elsewhere, the old ones go, from the steps to undo as well.
  keep(item) {
    const spans = item.suggesting === this.suggesting ? item.spans : item.spans.filter((span) => !span.suggested);
    this.items.set(item.id, { ...item, spans });
  }

  get item() {
    return this.items.get(this.order[this.place]);
  }

  get range() {
    if (!this.selection) return null;
    const { anchor, head } = this.selection;
    return [Math.min(anchor.start, head.start), Math.max(anchor.end, head.end)];
  }

  get selectedSpan() {
    const [start, end] = this.range ?? [];
    const label = this.selection?.label; // two spans may have the same edges
    return this.item?.spans.find((span) => isSameSpan(span, { start, end, label: label ?? span.label }));
  }

  get document() {
    return this.order.map((id) => this.items.get(id)).filter((each) => each.document === this.item.document);
  }

  // The words that a selection may run over: all that are on show of the sentence's document.
  get words() {
    const { item, layout } = this;
    if (this.task === "tokens" || layout === "lines") return wordsOf(item);
    const sentences = layout === "document" ? this.document : [item.before, item, item.after];
    return sentences.filter(Boolean).flatMap((each) => wordsOf(each.id ? each : { ...each, spans: item.spans }));
  }

  get conflict() {
    return this.conflicts.get(this.item?.id);
  }

  isOwn(event) {
    return Object.entries(this.sender).every(([name, value]) => event[name] === value);
  }

  receive({ items, queue, receipts, source, sender, task, nests, labels, layout, suggesting, isPreview }) {
    if (source !== this.source) {
      this.startAfresh();
      this.items.forEach((item) => (item.asked = null));
    }
    const isSuggestedAnew = suggesting !== this.suggesting;
    Object.assign(this, { source, sender, task, nests, labels, layout, suggesting });
    if (isSuggestedAnew) this.items.forEach((item) => this.keep(item));
    for (const item of items) item.suggesting = suggesting;
    const done = this.outbox.acknowledge(receipts).filter(([event]) => this.isOwn(event));
    this.outbox.reclaim((event) => this.isOwn(event));
    const fresh = new Map(items.map((item) => [item.id, item]));
    const unsent = new Set(this.outbox.waiting.flatMap((event) => [event.sentence, ...(event.neighbours ?? [])]));
    for (const item of items) {
      const known = this.items.get(item.id);
      // A question that has been shown stays, whatever the model has learned since.
      const wasAsked = known?.asked && !isSuggestedAnew && this.order.slice(0, this.reached + 1).includes(item.id);
      const stays = known && (wasAsked || unsent.has(item.id) || this.isInHand(item) || JSON.stringify(known) === JSON.stringify(item));
      if (!stays) this.items.set(item.id, item);
    }
    for (const [event, receipt] of done) this.takeReceipt(event, receipt, fresh, unsent);
    // Nothing is held for someone who only looks, so they are shown what is free now.
    if (isPreview && !this.isTouched && !this.conflicts.size) this.startAfresh();
    this.arrange(queue, layout);
    if (this.conflicts.size) this.turnTo(this.conflicts.keys().next().value);
    if (!this.outbox.waiting.some((event) => event.number === this.reshaping?.number)) this.reshaping = null;
    if (this.item?.isTaken || (!this.selection && this.task === "tokens")) this.goTo(this.place);
  }

  // What the user is looking at must not change under their hands, unless it was still bare.
  isInHand({ id, version, isTaken, suggesting }) {
    if (id !== this.item?.id || suggesting !== this.item.suggesting || (isTaken && id !== this.touched)) return false;
    return id === this.touched || (version === this.item.version && Boolean(this.item.spans.length || this.selection));
  }

  arrange(queue, layout) {
    if (layout === "stream" || layout === "document") {
      this.order = [...new Set([...this.order.slice(0, this.reached + 1), ...queue])];
      return;
    }
    const [current, wasAtEnd] = [this.item?.id, this.order.length > 0 && !this.item];
    this.order = [...new Set([...queue, ...this.conflicts.keys()])];
    this.place = wasAtEnd ? this.order.length : Math.max(this.order.indexOf(current), 0);
    if (this.item?.id !== current) this.goTo(this.place);
  }

  takeReceipt(event, { refusal, isConflict, became = [] }, fresh, unsent) {
    if (event.action === "answer") this.dropConflict(event.sentence);
    const live = became.map((id) => fresh.get(id)).filter(Boolean);
    for (const item of live) if (refusal || !unsent.has(item.id)) this.items.set(item.id, { ...item, asked: this.items.get(item.id)?.asked });
    this.putInOrder(live);
    if (event.number === this.reshaping?.number) {
      this.reshaping.step.made ??= became[0];
      this.turnTo(became[0]);
    }
    if (isConflict && became.includes(event.sentence)) this.conflicts.set(event.sentence, event);
    else if (isConflict) this.outbox.forget(event);
    if (!refusal) return;
    // A refused split or join has changed nothing, so the other steps can still be undone.
    const isHarmless = ["split", "join"].includes(event.action) && became.includes(event.sentence);
    const past = isHarmless ? this.past.filter((step) => step !== this.reshaping?.step) : [];
    Object.assign(this, { past, future: [], selection: null, refusal: { text: refusal, at: Date.now() } });
    this.turnTo(became[0]);
  }

  // These sentences take the places of those that hold the same text.
  putInOrder(live) {
    if (!live.length) return;
    const ids = live.map((item) => item.id);
    const isReplaced = (id) => {
      const old = this.items.get(id);
      return live.some((item) => item.document === old.document && overlaps(item, old.start, old.end));
    };
    const [current, last] = [this.item?.id, this.order[this.reached]];
    const first = this.order.findIndex(isReplaced);
    const at = first < 0 ? this.place : first;
    this.order = this.order.filter((id) => !isReplaced(id)).toSpliced(at, 0, ...ids);
    const placeOf = (id) => (id === undefined ? this.order.length : this.order.includes(id) ? this.order.indexOf(id) : at);
    this.place = placeOf(current);
    this.reached = Math.max(placeOf(last), at + ids.length - 1);
  }

  dropConflict(id) {
    if (this.conflicts.has(id)) this.outbox.forget(this.conflicts.get(id));
    this.conflicts.delete(id);
  }

  settleConflict(keepsOwn) {
    const { cuts, status, spans, sentence, stretches } = this.conflict;
    this.dropConflict(sentence);
    this.refusal = null;
    const own = { cuts, spans: spans.map(([start, end, label]) => ({ start, end, label })) };
    if (keepsOwn) this.edit((item) => Object.assign(item, own), status, { stretches });
    if (this.conflicts.size) this.turnTo(this.conflicts.keys().next().value);
  }

  // Sentences that are someone else's are passed over.
  goTo(place, step = 1) {
    while (this.items.get(this.order[place])?.isTaken) place += step;
    if (place < 0) place = this.place;
    this.place = Math.min(place, this.order.length);
    this.reached = Math.max(this.reached, this.place);
    const isBehind = (id) => this.layout === "stream" || (this.layout === "document" && this.items.get(id).document !== this.item?.document);
    for (const id of this.order.slice(0, this.place).filter(isBehind)) this.passed.add(id);
    this.selection = null;
    if (this.task === "tokens" && this.item) this.select(wordsOf(this.item)[0]);
    this.touched = null;
  }

  returnToPassed() {
    const [first] = this.report.passed;
    this.passed.clear();
    this.turnTo(first);
  }

  turnTo(id, advance = 0) {
    if (this.order.includes(id)) this.goTo(this.order.indexOf(id) + advance);
  }

  // From one word or span to another.
  select(anchor, head = anchor, label = undefined) {
    this.selection = { anchor, head, label };
  }

  send(action, sentence, more = {}) {
    this.refusal = null;
    return this.outbox.add({ protocol: PROTOCOL, ...this.sender, action, sentence, ...more });
  }

  // A span that crosses a sentence's end is in both sentences, so the other follows the change.
  neighboursAfter(before, after) {
    const [removed, added] = [lacking(before.spans, after.spans), lacking(after.spans, before.spans)];
    const within = (item, spans) => spans.filter((span) => overlaps(span, item.start, item.end));
    return [...this.items.values()]
      .filter((item) => item.document === before.document && !overlaps(item, before.start, before.end))
      .filter((item) => within(item, [...removed, ...added]).length)
      .map((item) => ({ ...item, spans: [...lacking(item.spans, [...removed, ...added]), ...within(item, added)] }));
  }

  // One step to undo, however many sentences it changes. A new status moves on. With `stretches`
  // it is only theirs.
  editAll(items, change, status = "edited", { stretches = [], moveOn = status !== "edited" } = {}) {
    const edits = items.map(({ id }) => {
      const after = structuredClone(this.items.get(id));
      const later = after.asked?.label;
      const labels = later && status === "accepted" ? [...after.known, later] : this.labels.map((each) => each.id);
      change(after);
      if (stretches.length && !later) after.parts.push(...stretches.map(([start, end]) => ({ start, end })));
      if (!stretches.length && status !== "edited") Object.assign(after, { status, known: labels, parts: [] });
      const neighbours = this.neighboursAfter(this.items.get(id), after);
      const changed = [after, ...neighbours];
      const before = changed.map((each) => this.items.get(each.id));
      for (const each of changed) this.items.set(each.id, each);
      const { version: seen, cuts, offered } = after;
      const [spans, pending] = [false, true].map((wanted) => triples(after.spans.filter((span) => Boolean(span.suggested) === wanted)));
      const near = { neighbours: neighbours.map((each) => each.id) };
      const answer = { seen, status, labels, cuts, spans, stretches, pending: later ? [] : pending, offered };
      return { id, near, before, changed, target: this.send("answer", id, { ...answer, ...near }) };
    });
    const step = (action, side, ordered, advance) => () => {
      for (const edit of ordered) {
        for (const each of edit[side]) this.keep(each);
        this.send(action, edit.id, { target: edit.target, ...edit.near });
      }
      this.turnTo(items.at(advance ? -1 : 0).id, advance);
    };
    this.record({ undo: step("undo", "before", edits.toReversed(), 0), redo: step("redo", "changed", edits, Number(moveOn)) });
    this.touched = this.item.id;
    if (moveOn) this.turnTo(items.at(-1).id, 1);
  }

  edit(change, status, scope) {
    this.editAll([this.item], change, status, scope);
  }

  // The server splits and joins sentences, and its receipt names the result.
  reshape(action, more) {
    const { id } = this.item;
    const ask = (wanted, sentence, rest) => (this.reshaping = { step, number: this.send(wanted, sentence, rest) }).number;
    const step = { undo: () => ask("undo", step.made, { target }), redo: () => ask("redo", id, { target }) };
    const target = ask(action, id, more);
    this.record(step);
  }

  record(step) {
    this.past.push(step);
    this.future = [];
  }

  undo() {
    const step = this.past.pop();
    if (step) this.future.push(step);
    step?.undo();
  }

  redo() {
    const step = this.future.pop();
    if (step) this.past.push(step);
    step?.redo();
  }
}
