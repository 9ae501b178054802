// Streamlit drops values that are sent in quick succession. So events are numbered, and all that
// Python has not yet acknowledged are sent again each time.

class Outbox {
  constructor() {
    this.client = `${Date.now()}-${Math.random()}`;
    this.waiting = [];
    this.sent = 0;
    this.acknowledged = 0;
  }

  add(event) {
    this.waiting.push({ ...event, number: ++this.sent });
    if (this.waiting.length === 1) this.flush();
    return this.sent;
  }

  // While one parcel is on its way the next fills up, so Python is never flooded.
  flush() {
    this.flushedAt = Date.now();
    this.post({ client: this.client, events: [...this.waiting], at: this.flushedAt });
  }

  acknowledge(receipts) {
    const before = this.waiting.length;
    this.acknowledged = receipts[this.client] ?? 0;
    this.waiting = this.waiting.filter((event) => event.number > this.acknowledged);
    if (this.waiting.length && (this.waiting.length < before || Date.now() - this.flushedAt > 3000)) this.flush();
  }
}
