// What is being edited: the sentences in order, the selection, and the steps to undo. No DOM here.

const overlaps = (span, start, end) => span.start < end && start < span.end;
const triples = (spans) => spans.map((span) => [span.start, span.end, span.label]);

class Desk {
  constructor(outbox) {
    this.outbox = outbox;
    this.items = new Map();
    this.conflicts = new Map(); // by sentence: this tab's event that another tab came before
    this.startAfresh();
  }

  startAfresh() {
    Object.assign(this, { order: [], place: 0, reached: 0, past: [], future: [], selection: null, touched: null });
  }

  get item() {
    return this.items.get(this.order[this.place]);
  }

  get range() {
    if (!this.selection) return null;
    const { anchor, head } = this.selection;
    return [Math.min(anchor, head), Math.max(anchor, head) + 1];
  }

  get selectedSpan() {
    const [start, end] = this.range ?? [];
    return this.item?.spans.find((span) => span.start === start && span.end === end);
  }

  get conflict() {
    return this.conflicts.get(this.item?.id);
  }

  isOwn(event) {
    return Object.entries(this.sender).every(([name, value]) => event[name] === value);
  }

  receive({ items, queue, receipts, source, sender, task, layout }) {
    if (source !== this.source) this.startAfresh();
    Object.assign(this, { source, sender, task });
    const done = this.outbox.acknowledge(receipts).filter(([event]) => this.isOwn(event));
    this.outbox.reclaim((event) => this.isOwn(event));
    const fresh = new Map(items.map((item) => [item.id, item]));
    const unsent = new Set(this.outbox.waiting.map((event) => event.sentence));
    for (const item of items) {
      const known = this.items.get(item.id);
      const stays = known && (unsent.has(item.id) || this.isInHand(item) || JSON.stringify(known) === JSON.stringify(item));
      if (!stays) this.items.set(item.id, item);
    }
    for (const [event, receipt] of done) this.takeReceipt(event, receipt, fresh, unsent);
    this.arrange(queue, layout);
    if (this.conflicts.size) this.turnTo(this.conflicts.keys().next().value);
    if (!this.outbox.waiting.some((event) => event.number === this.reshaping?.number)) this.reshaping = null;
    if (!this.selection && this.task === "tokens") this.goTo(this.place);
  }

  // What the user is looking at must not change under their hands, unless it was still bare.
  isInHand({ id, version }) {
    if (id !== this.item?.id) return false;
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
    for (const item of live) if (refusal || !unsent.has(item.id)) this.items.set(item.id, item);
    this.putInOrder(live);
    if (event.number === this.reshaping?.number) {
      this.reshaping.step.made ??= became[0];
      this.turnTo(became[0]);
    }
    if (isConflict && became.includes(event.sentence)) this.conflicts.set(event.sentence, event);
    else if (isConflict) this.outbox.forget(event);
    if (!refusal) return;
    Object.assign(this, { past: [], future: [], selection: null, refusal: { text: refusal, at: Date.now() } });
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
    const { tokens, spaced, status, spans, sentence } = this.conflict;
    this.dropConflict(sentence);
    this.refusal = null;
    const own = { tokens, spaced, status, spans: spans.map(([start, end, label]) => ({ start, end, label })) };
    if (keepsOwn) this.edit((item) => Object.assign(item, own), status !== "new" && status !== "disputed");
    if (this.conflicts.size) this.turnTo(this.conflicts.keys().next().value);
  }

  goTo(place) {
    this.place = Math.max(0, Math.min(place, this.order.length));
    this.reached = Math.max(this.reached, this.place);
    this.selection = this.task === "tokens" && this.item ? { anchor: 0, head: 0 } : null;
    this.touched = null;
  }

  turnTo(id, advance = 0) {
    if (this.order.includes(id)) this.goTo(this.order.indexOf(id) + advance);
  }

  select(anchor, head = anchor) {
    const clamp = (token) => Math.max(0, Math.min(token, this.item.tokens.length - 1));
    this.selection = { anchor: clamp(anchor), head: clamp(head) };
  }

  send(action, sentence, more = {}) {
    this.refusal = null;
    return this.outbox.add({ ...this.sender, action, sentence, ...more });
  }

  // One step to undo, however many sentences it changes.
  editAll(items, change, moveOn) {
    const edits = items.map((before) => {
      const after = structuredClone(before);
      change(after);
      after.spans.sort((left, right) => left.start - right.start);
      const { id, version: seen, status, tokens, spaced, offered } = after;
      const [spans, pending] = [false, true].map((wanted) => triples(after.spans.filter((span) => Boolean(span.suggested) === wanted)));
      this.items.set(id, after);
      return { before, after, target: this.send("answer", id, { seen, status, tokens, spaced, spans, pending, offered }) };
    });
    const step = (action, side, advance) => () => {
      for (const edit of edits) {
        this.items.set(edit[side].id, edit[side]);
        this.send(action, edit[side].id, { target: edit.target });
      }
      this.turnTo(items.at(advance ? -1 : 0).id, advance);
    };
    this.record({ undo: step("undo", "before", 0), redo: step("redo", "after", Number(moveOn)) });
    this.touched = this.item.id;
    if (moveOn) this.turnTo(items.at(-1).id, 1);
  }

  edit(change, moveOn = false) {
    this.editAll([this.item], change, moveOn);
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
