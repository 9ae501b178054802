export default function ({ parentElement, data, setTriggerValue }) {
  const lines = data.lines.map((line, number) => {
    const clicked = (token, span) => setTriggerValue("click", [number, token, span]);
    const side = line.caption ? element("div", "caption", line.caption) : "";
    if (line.caption.length > 14) side.classList.add("long");
    return element("div", line.joined ? "line joined" : "line", side, drawPieces(line, data.colours, clicked));
  });
  parentElement.querySelector(".passages")?.remove();
  parentElement.append(element("div", data.lead ? "passages led" : "passages", ...lines));
  if (data.lead && data.lead !== parentElement.lead) {
    const show = () => parentElement.querySelector(".focus")?.scrollIntoView({ block: "nearest" });
    requestAnimationFrame(show);
  }
  parentElement.lead = data.lead;
}
