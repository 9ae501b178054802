// Drawing text with its spans.

function element(tag, className = "", ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

// Each span's underline has a lane of its own, below those of the shorter spans that it meets.
function lanesOf(pieces, spans) {
  const own = spans.map(() => []);
  for (const piece of pieces) for (const span of piece.spans) own[span].push(piece);
  const lanes = [];
  for (const span of [...spans.keys()].sort((one, other) => own[one].length - own[other].length || other - one)) {
    lanes[span] = 1 + Math.max(-1, ...new Set(own[span].flatMap((piece) => piece.spans.map((each) => lanes[each] ?? -1))));
  }
  return lanes;
}

// Each piece of text lists the spans over it, the outermost first. Marks nest as those lists do, so
// a span that outlasts the one around it is drawn in two marks, and has its label on the last.
function drawPieces({ pieces, spans }, colours, clicked = () => {}) {
  const line = element("div", "sentence");
  line.dir = "auto";
  const [open, lanes] = [[], lanesOf(pieces, spans)];
  line.style.setProperty("--lanes", Math.max(0, ...lanes));
  const innermost = () => open.at(-1)?.mark ?? line;
  const keepOpen = (wanted) => {
    while (open.some(({ span }, depth) => span !== wanted[depth])) {
      const { span, mark, token } = open.pop();
      if (wanted.includes(span)) continue;
      const { label, confidence, suggested } = spans[span];
      const sureness = confidence == null ? (suggested ? " ?" : "") : ` ${Math.round(100 * confidence)}%`;
      mark.appendChild(element("span", "label", label + sureness)).onclick = () => clicked(token, span);
    }
  };
  let lastToken = 0;
  for (const { text, token, focus, spans: over } of pieces) {
    lastToken = token ?? lastToken;
    keepOpen(over);
    for (const span of over.slice(open.length)) {
      const { label, suggested } = spans[span];
      const mark = innermost().appendChild(element("mark", suggested ? "suggested" : ""));
      mark.dataset.span = span;
      mark.style.setProperty("--lane", lanes[span]);
      mark.style.setProperty("--colour", Object.hasOwn(colours, label) ? colours[label] : "#9aa0a6");
      open.push({ span, mark, token: lastToken });
    }
    const piece = token === null ? text : element("span", focus ? "token focus" : "token", text);
    if (token !== null) piece.onclick = () => clicked(token, over.at(-1) ?? null);
    innermost().append(piece);
  }
  keepOpen([]);
  return line;
}
