// Delivers the editor's last events when the editor itself has left the page.

const LINK_CHECK_MS = 1000;

// Streamlit takes a revoked link for a fault of the network. After a reload the gate says what it is.
async function leaveIfRevoked(outbox) {
  const answer = await fetch("/_stcore/host-config", { cache: "no-store" }).catch(() => null);
  if (answer?.status !== 403) return;
  outbox.isShut = true;
  location.reload();
}

export default function ({ parentElement, data, setStateValue }) {
  const outbox = Outbox.of(data.scope);
  if (data.needsLink) outbox.linkCheck ??= setInterval(leaveIfRevoked, LINK_CHECK_MS, outbox);
  outbox.connect("courier", parentElement, (parcel) => setStateValue("parcel", parcel));
  // An open editor must see the receipts itself, and will ask for them again.
  if (outbox.channel?.name !== "editor") outbox.acknowledge(data.receipts);
}
