// What is being edited: the sentences in order, the selection, and the history. No DOM here.

const overlaps = (span, start, end) => span.start < end && start < span.end;
const copyOf = (item) => structuredClone(item);

class Desk {
  constructor(outbox) {
    this.outbox = outbox;
    this.items = new Map();
    this.lastEvent = new Map(); // until Python has that event, its copy of the sentence is stale
    this.order = [];
    this.place = 0;
    this.reached = 0;
    this.past = [];
    this.future = [];
    this.selection = null;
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

  receive({ queue, source, task, layout, focus }) {
    const current = source === this.source ? this.item : undefined;
    if (source !== this.source) Object.assign(this, { order: [], place: 0, reached: 0, past: [], future: [], selection: null });
    Object.assign(this, { source, task });
    for (const item of [...queue, ...focus]) {
      if ((this.lastEvent.get(item.id) ?? 0) > this.outbox.acknowledged) continue;
      const isReshaped = item.id === this.reshaping;
      // What the user is looking at must not change under their hands, unless it was still bare.
      const isBusy = item.id === current?.id && (current.spans.length || this.selection || this.lastEvent.has(item.id));
      if (isReshaped) this.reshaping = null;
      if (isReshaped || !isBusy) this.items.set(item.id, item);
    }
    const ids = queue.map((item) => item.id);
    if (layout === "stream") {
      const seen = this.order.slice(0, this.reached + 1);
      this.order = [...new Set([...seen, ...ids])];
    } else {
      const wasAtEnd = this.order.length > 0 && !current;
      this.order = ids;
      this.place = wasAtEnd ? ids.length : Math.max(ids.indexOf(current?.id), 0);
    }
    if (!this.selection && this.task === "tokens") this.goTo(this.place);
  }

  goTo(place) {
    this.place = Math.max(0, Math.min(place, this.order.length));
    this.reached = Math.max(this.reached, this.place);
    this.selection = this.task === "tokens" && this.item ? { anchor: 0, head: 0 } : null;
  }

  select(anchor, head = anchor) {
    const clamp = (token) => Math.max(0, Math.min(token, this.item.tokens.length - 1));
    this.selection = { anchor: clamp(anchor), head: clamp(head) };
  }

  send(item, extra = {}) {
    const spans = item.spans.filter((span) => !span.suggested).map((span) => [span.start, span.end, span.label]);
    this.items.set(item.id, item);
    this.lastEvent.set(item.id, this.outbox.add({ id: item.id, status: item.status, tokens: item.tokens, spans, ...extra }));
  }

  edit(change, moveOn = false) {
    const before = copyOf(this.item);
    const after = copyOf(this.item);
    change(after);
    after.spans.sort((left, right) => left.start - right.start);
    const step = (item, advance) => () => {
      this.goTo(Math.max(this.order.indexOf(item.id), 0) + advance);
      this.send(copyOf(item));
    };
    this.record(step(before, 0), step(after, Number(moveOn)));
    this.send(copyOf(after));
    if (moveOn) this.goTo(this.place + 1);
  }

  record(undo, redo) {
    this.past.push({ undo, redo });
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

  finish(status) {
    if (status === "accepted" && this.task === "tokens" && this.item.spans.length < this.item.tokens.length) {
      this.select(this.item.tokens.findIndex((_, at) => !this.item.spans.some((span) => span.start === at)));
      return "Every token needs a tag first.";
    }
    // Skipping a sentence that was accepted earlier must not take it out of the corpus.
    if (status === "skipped" && this.item.status === "accepted") return this.goTo(this.place + 1);
    this.edit((item) => {
      item.status = status;
      if (status === "accepted") item.spans = item.spans.map(({ start, end, label }) => ({ start, end, label }));
    }, true);
  }

  label(label) {
    if (!this.range) return "Select some words first.";
    const [start, end] = this.range;
    const each = Array.from({ length: end - start }, (_, at) => ({ start: start + at, end: start + at + 1, label }));
    this.edit((item) => {
      item.spans = item.spans.filter((span) => !overlaps(span, start, end));
      item.spans.push(...(this.task === "tokens" ? each : [{ start, end, label }]));
    });
    if (this.task === "tokens") this.select(end);
  }

  remove() {
    if (!this.range) return "Select a span first.";
    const [start, end] = this.range;
    if (this.task === "tokens") return "Every token needs a tag. Give it another.";
    this.edit((item) => (item.spans = item.spans.filter((span) => !overlaps(span, start, end))));
  }

  resize(left, right) {
    const span = this.selectedSpan;
    if (!span || this.task === "tokens") return "Select a span first.";
    const [start, end] = [Math.max(span.start + left, 0), Math.min(span.end + right, this.item.tokens.length)];
    if (start >= end) return;
    this.select(start, end - 1);
    this.label(span.label);
  }

  selectNextSpan(step) {
    const [start] = this.range ?? [step > 0 ? -1 : Infinity];
    const spans = step > 0 ? this.item.spans : this.item.spans.toReversed();
    const span = spans.find((each) => (each.start - start) * step > 0) ?? spans[0];
    if (span) this.select(span.start, span.end - 1);
  }

  // Cut a token into pieces. A span over it covers all the pieces.
  cutToken(token, pieces) {
    const added = pieces.length - 1;
    const moved = (edge) => (edge > token ? edge + added : edge);
    this.edit((item) => {
      item.tokens.splice(token, 1, ...pieces);
      item.spaced.splice(token, 0, ...Array(added).fill(false));
      item.spans = item.spans.flatMap((span) =>
        this.task === "tokens" && span.start === token
          ? pieces.map((_, at) => ({ ...span, start: token + at, end: token + at + 1 }))
          : [{ ...span, start: moved(span.start), end: moved(span.end) }],
      );
    });
  }

  // Python splits and joins sentences, and sends the result back.
  reshape(action, at) {
    const { id } = this.item;
    const ask = (wanted) => () => {
      this.goTo(Math.max(this.order.indexOf(id), 0));
      if (wanted === "join") this.order = this.order.filter((each, place) => place <= this.place || each !== this.item.next);
      this.reshaping = id;
      this.send(this.item, { action: wanted, at });
    };
    this.record(ask(action === "split" ? "join" : "split"), ask(action));
    ask(action)();
  }

  split() {
    const at = this.range?.[0];
    const cutsSpan = this.item.spans.some((span) => !span.suggested && span.start < at && at < span.end);
    return !at || cutsSpan ? "Select the word that starts the second sentence, outside any span." : this.reshape("split", at);
  }

  join() {
    return this.item.next ? this.reshape("join", this.item.tokens.length) : "No sentence follows this one in its document.";
  }
}
