// Delivers the editor's last events when the editor itself has left the page.

export default function ({ parentElement, data, setStateValue }) {
  const outbox = Outbox.of(data.scope);
  outbox.connect("courier", parentElement, (parcel) => setStateValue("parcel", parcel));
  // An open editor must see the receipts itself, and will ask for them again.
  if (outbox.channel?.name !== "editor") outbox.acknowledge(data.receipts);
}
