// What an annotator does to a sentence. Each function returns a message if it cannot be done.

const characters = (text) => Array.from(new Intl.Segmenter().segment(text), (each) => each.segment);
const confirmed = (spans) => spans.map(({ start, end, label }) => ({ start, end, label }));
const isSameSpan = (one, other) => one.start === other.start && one.end === other.end && one.label === other.label;

function accept(item) {
  Object.assign(item, { status: "accepted", spans: confirmed(item.spans) });
}

function demandEveryTag(desk, items) {
  const item = desk.task === "tokens" && items.find((each) => each.spans.length < each.tokens.length);
  if (!item) return;
  desk.turnTo(item.id);
  desk.select(item.tokens.findIndex((_, at) => !item.spans.some((span) => span.start === at)));
  return "Every token needs a tag first.";
}

function acceptSentence(desk) {
  return demandEveryTag(desk, [desk.item]) ?? desk.edit(accept, true);
}

function documentOf(desk, item) {
  return desk.order.map((id) => desk.items.get(id)).filter((each) => each.document === item.document);
}

// Flagged sentences stay flagged.
function acceptDocument(desk) {
  const all = documentOf(desk, desk.item);
  const open = all.filter((item) => item.status === "new" || item.status === "skipped");
  const lack = demandEveryTag(desk, open);
  if (lack) return lack;
  if (open.length) desk.editAll(open, accept, true);
  desk.turnTo(all.at(-1).id, 1);
}

function skip(desk) {
  // Skipping a sentence that was accepted earlier must not take it out of the corpus.
  if (desk.item.status === "accepted" || desk.sender.settles) desk.goTo(desk.place + 1);
  else desk.edit((item) => (item.status = "skipped"), true);
}

function flag(desk) {
  desk.edit((item) => (item.status = "flagged"), true);
}

function putSpans(desk, start, end, spans) {
  desk.edit((item) => (item.spans = [...item.spans.filter((span) => !overlaps(span, start, end)), ...spans]));
}

function labelSelection(desk, label) {
  if (!desk.range) return "Select some words first.";
  const [start, end] = desk.range;
  if (desk.task === "spans") return putSpans(desk, start, end, [{ start, end, label }]);
  putSpans(desk, start, end, Array.from({ length: end - start }, (_, at) => ({ start: start + at, end: start + at + 1, label })));
  desk.select(end);
}

function removeSpan(desk) {
  if (!desk.range) return "Select a span first.";
  if (desk.task === "tokens") return "Every token needs a tag. Give it another.";
  putSpans(desk, ...desk.range, []);
}

function resizeSpan(desk, left, right) {
  const span = desk.selectedSpan;
  if (!span || desk.task === "tokens") return "Select a span first.";
  const [start, end] = [Math.max(span.start + left, 0), Math.min(span.end + right, desk.item.tokens.length)];
  if (start >= end) return;
  desk.select(start, end - 1);
  labelSelection(desk, span.label);
}

function moveSelection(desk, step, extend) {
  if (!desk.selection) desk.select(step > 0 ? 0 : Infinity);
  else if (extend) desk.select(desk.selection.anchor, desk.selection.head + step);
  else desk.select(step > 0 ? desk.range[1] : desk.range[0] - 1);
}

// Among the sentence's spans, and those that its annotators gave.
function selectNextSpan(desk, step) {
  const spans = [desk.item, ...(desk.item.readings ?? [])].flatMap((each) => each.spans);
  const compare = (one, other) => step * (one.start - other.start || one.end - other.end);
  const [start, end] = desk.range ?? [-step * Infinity];
  const span = spans.sort(compare).find((each) => compare(each, { start, end }) > 0) ?? spans[0];
  if (span) desk.select(span.start, span.end - 1);
}

// A span over the token covers all its pieces.
function cutToken(desk, token, pieces) {
  const added = pieces.length - 1;
  const moved = (edge) => (edge > token ? edge + added : edge);
  const spread = (span) =>
    desk.task === "tokens" && span.start === token
      ? pieces.map((_, at) => ({ ...span, start: token + at, end: token + at + 1 }))
      : [{ ...span, start: moved(span.start), end: moved(span.end) }];
  desk.edit((item) => {
    item.tokens.splice(token, 1, ...pieces);
    item.spaced.splice(token, 0, ...Array(added).fill(""));
    for (const each of [item, ...(item.readings ?? [])]) each.spans = each.spans.flatMap(spread);
  });
}

function splitSentence(desk) {
  const at = desk.range?.[0];
  const cutsSpan = desk.item.spans.some((span) => !span.suggested && span.start < at && at < span.end);
  if (!at || cutsSpan) return "Select the word that starts the second sentence, outside any span.";
  desk.reshape("split", { at, tokens: desk.item.tokens });
}

function joinNext(desk) {
  const isLast = desk.item.after === "";
  return isLast ? "No sentence follows this one in its document." : desk.reshape("join");
}

function takeReading(desk, reading) {
  desk.edit((item) => (item.spans = confirmed(reading.spans)));
  return `Taken from ${reading.name}.`;
}

function takeNextReading(desk) {
  const spansOf = (each) => JSON.stringify(triples(each.spans));
  const distinct = (desk.item.readings ?? []).filter((each, at, all) => all.map(spansOf).indexOf(spansOf(each)) === at);
  const next = distinct.map(spansOf).indexOf(spansOf(desk.item)) + 1;
  if (distinct.length) return takeReading(desk, distinct[next % distinct.length]);
}

function toggleSpan(desk, span) {
  const isTaken = desk.task === "spans" && desk.item.spans.some((each) => isSameSpan(each, span));
  putSpans(desk, span.start, span.end, isTaken ? [] : confirmed([span]));
}

function addComment(desk, id, text) {
  const item = desk.items.get(id);
  desk.items.set(id, { ...item, comments: [...(item.comments ?? []), ["You", text]] });
  desk.send("comment", id, { text });
}
