// Events wait here, and in the browser's storage, until the server has sent their receipts. The
// outbox belongs to the tab, so it outlives the editor, a change of page and a restart of the server.

const RESEND_MS = 2000;
const keyOf = ({ client, number }) => `${client} ${number}`;

// Storage can be full or forbidden. Then events still wait in memory.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

class Outbox {
  static of(scope) {
    const outboxes = (window.slfOutboxes ??= new Map());
    if (!outboxes.has(scope)) outboxes.set(scope, new Outbox(`slf event ${scope} `));
    return outboxes.get(scope);
  }

  constructor(prefix) {
    this.prefix = prefix;
    this.client = crypto.getRandomValues(new Uint32Array(4)).join("-");
    this.count = 0;
    this.waiting = this.leftBehind();
    this.parked = []; // conflicts, until their editor is open to ask about them
    this.channels = {};
    setInterval(() => this.resend(), 250);
    window.addEventListener("beforeunload", (event) => this.waiting.length && !this.isShut && event.preventDefault());
  }

  // By tabs that were closed or reloaded. Sending an open tab's as well does no harm.
  leftBehind() {
    const stored = withStorage((storage) =>
      Object.keys(storage).filter((key) => key.startsWith(this.prefix)).map((key) => JSON.parse(storage[key])),
    );
    return (stored ?? []).sort((left, right) => left.time - right.time || left.number - right.number);
  }

  connect(name, node, post) {
    this.channels[name] = { name, node, post };
  }

  get channel() {
    return [this.channels.editor, this.channels.courier].find((each) => each?.node.isConnected);
  }

  add(event) {
    this.time = Math.max(Date.now(), this.time ?? 0);
    const numbered = { ...event, client: this.client, number: ++this.count, time: this.time };
    withStorage((storage) => storage.setItem(this.prefix + keyOf(numbered), JSON.stringify(numbered)));
    if (this.waiting.push(numbered) === 1) queueMicrotask(() => this.flush());
    return numbered.number;
  }

  forget(event) {
    withStorage((storage) => storage.removeItem(this.prefix + keyOf(event)));
  }

  // Streamlit drops values that are sent in quick succession, so each parcel holds all that waits.
  flush() {
    this.lastParcel = { at: Date.now(), channel: this.channel?.name };
    this.channel?.post({ events: [...this.waiting], at: this.lastParcel.at });
  }

  resend() {
    const isOnItsWay = this.lastParcel?.channel === this.channel?.name && Date.now() - this.lastParcel?.at < RESEND_MS;
    if (this.waiting.length && !isOnItsWay) this.flush();
  }

  reclaim(isWanted) {
    this.waiting.unshift(...this.parked.filter(isWanted));
    this.parked = this.parked.filter((event) => !isWanted(event));
  }

  // Returns the events that these receipts are for. A conflict stays in storage until it is settled.
  acknowledge(receipts) {
    const byKey = new Map(receipts.map((receipt) => [keyOf(receipt), receipt]));
    const done = this.waiting.filter((event) => byKey.has(keyOf(event))).map((event) => [event, byKey.get(keyOf(event))]);
    this.waiting = this.waiting.filter((event) => !byKey.has(keyOf(event)));
    for (const [event, receipt] of done) {
      if (!receipt.isConflict) this.forget(event);
      else if (!receipt.became) this.parked.push(event);
    }
    if (done.length && this.waiting.length) this.flush();
    return done;
  }
}
