// What an annotator does to a sentence. Each function returns a message if it cannot be done.

const characters = (text) => Array.from(new Intl.Segmenter().segment(text), (each) => each.segment);
const confirmed = (spans) => spans.map(({ start, end, label }) => ({ start, end, label }));
const accept = (item) => (item.spans = confirmed(item.spans));

// A word's letters as people see them, each of which may be several characters.
function lettersOf({ start, text }) {
  return characters(text).map((letter) => ({ text: letter, start, end: (start += [...letter].length) }));
}

function demandEveryTag(desk, items) {
  for (const item of desk.task === "tokens" ? items : []) {
    const word = wordsOf(item).find(({ start }) => !item.spans.some((span) => span.start === start));
    if (!word) continue;
    desk.turnTo(item.id);
    desk.select(word);
    return "Every token needs a tag first.";
  }
}

const clipped = (item, { start, end }) => [Math.max(start, item.start), Math.min(end, item.end)];

// Where only a stretch is asked, the answer takes in every span too, to its ends.
function acceptSentence(desk) {
  const { item } = desk;
  const parts = item.asked && !item.asked.label ? [item.asked, ...item.spans] : [];
  return demandEveryTag(desk, [item]) ?? desk.edit(accept, "accepted", { stretches: parts.map((each) => clipped(item, each)) });
}

const inQuestion = (item) => item?.asked?.label && item.spans.find((span) => span.suggested);

// Yes or no to a later label's suggestion says nothing of the sentence's other words. A sentence of
// the scoring sample is only accepted whole, or the score would know just what the model found.
function judge(desk, isRight) {
  const { item } = desk;
  const span = inQuestion(item);
  if (!span) return "Nothing is suggested here. Mark what there is, and press Enter.";
  const others = item.spans.filter((each) => each !== span);
  const change = (after) => (after.spans = [...others, ...(isRight ? confirmed([span]) : [])]);
  if (item.isScoring) return desk.edit(change);
  desk.edit(change, "accepted", { stretches: [clipped(item, span)], moveOn: !others.some((each) => each.suggested) });
}

// Flagged sentences stay flagged, and those of others stay theirs.
function acceptDocument(desk) {
  const all = desk.document;
  const open = all.filter((item) => !item.isTaken && (item.status === "new" || item.status === "skipped"));
  const lack = demandEveryTag(desk, open);
  if (lack) return lack;
  if (open.length) desk.editAll(open, accept, "accepted");
  desk.turnTo(all.at(-1).id, 1);
}

function skip(desk) {
  const { status, asked, parts } = desk.item;
  // Skipping a sentence must take back neither its acceptance nor its flag.
  if (["accepted", "flagged"].includes(status) || asked || parts.length || desk.sender.settles) desk.goTo(desk.place + 1);
  else desk.edit(() => {}, "skipped");
}

function flag(desk) {
  desk.edit(() => {}, "flagged");
}

// Where spans nest, a new one replaces only the one that was selected; elsewhere all that it touches.
function putSpans(desk, start, end, spans, selected = desk.selectedSpan) {
  const isReplaced = (span) => (selected && isSameSpan(span, selected)) || (!desk.nests && overlaps(span, start, end));
  const open = desk.layout === "document" ? desk.document.filter((item) => !item.isTaken) : [desk.item];
  const items = open.filter((item) => overlaps(item, start, end));
  if (!items.length) return "A span must touch this sentence.";
  desk.editAll(items, (item) => {
    if (desk.task === "tokens") cutWords(desk, item, [start, end]);
    const own = spans.filter((span) => overlaps(span, item.start, item.end));
    item.spans = [...item.spans.filter((span) => !isReplaced(span) && !own.some((each) => isSameSpan(each, span))), ...own];
  });
}

function labelSelection(desk, label) {
  if (!desk.range) return "Select some words first.";
  const [start, end] = desk.range;
  if (desk.task === "spans") {
    const refusal = putSpans(desk, start, end, [{ start, end, label }]);
    desk.selection.label = label;
    return refusal;
  }
  const words = wordsOf(desk.item, desk.range).filter((word) => overlaps(word, start, end));
  putSpans(desk, start, end, confirmed(words.map((word) => ({ ...word, label }))));
  moveSelection(desk, 1, false);
}

// No span has the label 0, so none counts as selected, and the next label replaces nothing.
function addAnother(desk) {
  if (!desk.range) return "Select some words first.";
  desk.selection.label = 0;
  return "Choose another label for the same words.";
}

function removeSpan(desk) {
  if (desk.task === "tokens") return "Every token needs a tag. Give it another.";
  if (!desk.range || (desk.nests && !desk.selectedSpan)) return "Select a span first.";
  const refusal = putSpans(desk, ...desk.range, []);
  desk.selection.label = undefined;
  return refusal;
}

// An edge moves by a word, or by a letter. Without a span there, it is the selection's edge.
function moveEdge(desk, edge, step, byLetter = false) {
  if (!desk.range || desk.task === "tokens") return "Select a span first.";
  const [span, [start, end]] = [desk.selectedSpan, desk.range];
  const edges = (byLetter ? desk.words.flatMap(lettersOf) : desk.words).map((each) => each[edge]);
  const moved = { start, end };
  moved[edge] = step > 0 ? edges.find((at) => at > moved[edge]) : edges.findLast((at) => at < moved[edge]);
  if (!(moved.start < moved.end && overlaps(desk.item, moved.start, moved.end))) return;
  desk.select(moved, moved, span?.label);
  if (span) putSpans(desk, moved.start, moved.end, [{ ...moved, label: span.label }], span);
}

// A selection that is extended runs on past the sentence's end.
function moveSelection(desk, step, extend) {
  const words = extend && desk.selection ? desk.words : wordsOf(desk.item);
  const [first, last] = step > 0 ? [words[0], words.at(-1)] : [words.at(-1), words[0]];
  if (!desk.selection) return desk.select(first);
  const { anchor, head } = desk.selection;
  const [start, end] = extend ? [head.start, head.end] : desk.range;
  const next = (step > 0 ? words.find((word) => word.end > end) : words.findLast((word) => word.start < start)) ?? last;
  desk.select(extend ? anchor : next, next);
}

// As words, so that Shift and an arrow shrink or grow it by one.
function selectSpan(desk, { start, end, label }) {
  const words = desk.words.filter((word) => overlaps(word, start, end));
  desk.select({ start, end: words[0].end }, { start: words.at(-1).start, end }, desk.nests ? label : undefined);
}

// Among the sentence's spans, and those that its annotators gave.
function selectNextSpan(desk, step) {
  const spans = [desk.item, ...(desk.item.readings ?? [])].flatMap((each) => each.spans);
  const compare = (one, other) => step * (one.start - other.start || one.end - other.end || (desk.nests && one.label - other.label));
  const [[start, end], label] = [desk.range ?? [-step * Infinity], desk.selection?.label ?? desk.selectedSpan?.label];
  const span = spans.sort(compare).find((each) => compare(each, { start, end, label }) > 0) ?? spans[0];
  if (span) selectSpan(desk, span);
}

// Where every token has a tag, each part of a word keeps the word's.
function cutWords(desk, item, cuts) {
  item.cuts = [...item.cuts, ...cuts];
  if (desk.task !== "tokens") return;
  const words = wordsOf(item);
  item.spans = item.spans.flatMap((span) =>
    words.filter((word) => overlaps(word, span.start, span.end)).map(({ start, end }) => ({ ...span, start, end })),
  );
}

function splitSentence(desk) {
  const at = desk.range?.[0];
  if (!(desk.item.start < at && at < desk.item.end)) return "Select the word that starts the second sentence.";
  desk.reshape("split", { at });
}

function joinNext(desk) {
  const isLast = desk.layout === "document" ? desk.document.at(-1) === desk.item : !desk.item.after;
  return isLast ? "No sentence follows this one in its document." : desk.reshape("join");
}

function takeReading(desk, reading) {
  desk.edit((item) => (item.spans = confirmed(reading.spans)));
  return `Taken from ${reading.name}.`;
}

function takeNextReading(desk) {
  const spansOf = (each) => JSON.stringify(triples(each.spans).sort());
  const distinct = (desk.item.readings ?? []).filter((each, at, all) => all.map(spansOf).indexOf(spansOf(each)) === at);
  const next = distinct.map(spansOf).indexOf(spansOf(desk.item)) + 1;
  if (distinct.length) return takeReading(desk, distinct[next % distinct.length]);
}

function toggleSpan(desk, span) {
  const isTaken = desk.task === "spans" && desk.item.spans.some((each) => isSameSpan(each, span));
  putSpans(desk, span.start, span.end, isTaken ? [] : confirmed([span]), span);
}

function addComment(desk, id, text) {
  const item = desk.items.get(id);
  desk.items.set(id, { ...item, comments: [...(item.comments ?? []), ["You", text]] });
  desk.send("comment", id, { text });
}
