// Drawing a sentence with its spans.

function element(tag, className = "", ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function drawSentence({ tokens, spaced, spans }, colours) {
  const line = element("div", "sentence");
  line.dir = "auto";
  const words = tokens.map((token, at) => {
    const word = element("span", "token", token);
    word.dataset.token = at;
    return word;
  });
  // What follows a token is its white space as written, or only whether it has any.
  const gap = (at) => (spaced[at] === true ? " " : spaced[at] || "");
  const starting = new Map(spans.map((span) => [span.start, span]));
  for (let at = 0; at < tokens.length; ) {
    const span = starting.get(at);
    const end = span ? span.end : at + 1;
    const parent = span ? line.appendChild(element("mark", span.suggested ? "suggested" : "")) : line;
    for (; at < end; at++) parent.append(words[at], at < end - 1 ? gap(at) : "");
    if (span) {
      const sureness = span.confidence == null ? "" : ` ${Math.round(100 * span.confidence)}%`;
      const tag = element("span", "label", span.label + (span.suggested && !sureness ? " ?" : sureness));
      tag.dataset.token = span.start;
      parent.style.setProperty("--colour", Object.hasOwn(colours, span.label) ? colours[span.label] : "#9aa0a6");
      parent.append(tag);
    }
    line.append(gap(end - 1));
  }
  return [line, words];
}
