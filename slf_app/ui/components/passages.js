export default function ({ parentElement, data, setTriggerValue }) {
  const lines = data.lines.map(({ sentence, caption, focus, joined }, number) => {
    const [text, words] = drawSentence(sentence, data.colours);
    if (focus) words.slice(...focus).forEach((word) => word.classList.add("focus"));
    text.onclick = ({ target }) => {
      if (target.dataset.token) setTriggerValue("click", [number, Number(target.dataset.token)]);
    };
    const side = caption ? element("div", "caption", caption) : "";
    if (side) side.title = caption;
    return element("div", joined ? "line joined" : "line", side, text);
  });
  parentElement.querySelector(".passages")?.remove();
  parentElement.append(element("div", "passages", ...lines));
}
