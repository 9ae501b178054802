"""What language models and pipelines write, and where it lies in the text."""

import json

import pytest
from making import phrases

from slf_app.errors import InputError
from slf_app.formats.building.placing import place_answer

TEXT = "Adaline Quill left New York."
SPANS = [(0, 13, "PER"), (19, 27, "LOC")]
PHRASES = [("Adaline Quill", "PER"), ("New York", "LOC")]
PIECES = [
    {"entity": tag, "score": 0.9, "index": index, "word": word, "start": start, "end": end}
    for tag, index, word, start, end in [
        ("B-PER", 1, "Ada", 0, 3),
        ("B-ORG", 2, "##line", 3, 7),
        ("I-PER", 3, "Qui", 8, 11),
        ("B-LOC", 6, "▁New", 18, 22),
        ("I-LOC", 7, "York", 23, 27),
    ]
]
BY_LABEL = '{"PER": ["Adaline Quill"], "LOC": ["New York"]}'
WORD_TAGS = zip(TEXT[:-1].split(), ["B-PER", "I-PER", "O", "B-LOC", "I-LOC"], strict=True)
ANSWERS = {
    "after thinking": f"<think>Is it ```[]```? No.</think>\n{BY_LABEL}",
    "amid chatter": f"Sure!\n```json\n{BY_LABEL}\n```\nAnything else?",
    "after the text": f"```\n{TEXT}\n```\nhas\n```json\n{BY_LABEL}\n```",
    "a tag a word": json.dumps(list(WORD_TAGS)),
    "with words outside": json.dumps([*PHRASES, ("left", "O")]),
    "a list": [{"text": "adaline  quill", "label": "PER"}, {"entity": "“New York”", "type": "LOC"}],
    "pairs": [["New York", "LOC"], ["Adaline Quill", "PER"]],
    "by label": {"LOC": "New York", "PER": ["Adaline Quill"], "ORG": None},
    "fenced": '```json\n{"entities": {"PER": ["Adaline Quill"], "LOC": ["New York"]}}\n```',
    "wrong offsets": [
        {"text": "Adaline Quill", "label": "PER", "start": 2, "end": 15},
        {"text": "New York", "label": "LOC", "start": 40, "end": 48},
    ],
    "tags": "<PER>Adaline Quill</PER> left <LOC>New York</LOC>.",
    "brackets": "[Adaline Quill](PER)  left [New York](LOC) .",
    "pieces": PIECES,
    "pieces with no offsets": [
        each | {"start": None, "end": None, "word": each["word"].replace("Qui", "Quill")}
        for each in PIECES
    ],
    "grouped": [
        {"entity_group": "PER", "word": "Ada", "start": 0, "end": 3},
        {"entity_group": "PER", "word": "##line Quill", "start": 3, "end": 13},
        {"entity_group": "LOC", "word": "new york", "start": 19, "end": 27},
    ],
}


def lines(*records):
    return "".join(json.dumps(each) + "\n" for each in records)


def spans_of(text, answer):
    return [span[:3] for span in place_answer(text, answer).document.spans]


@pytest.mark.parametrize("form", ANSWERS)
def test_every_form_of_answer_gives_the_same_spans(read, form):
    document, unplaced, _ = place_answer(TEXT, ANSWERS[form])
    assert ([span[:3] for span in document.spans], unplaced, document.unknown()) == (SPANS, [], [])
    key = "output" if isinstance(ANSWERS[form], str) else "entities"
    assert phrases(read("a.jsonl", lines({"text": TEXT, key: ANSWERS[form]})).corpus) == PHRASES


@pytest.mark.parametrize(
    ("text", "quoted", "starts"),
    [
        ("Tell us of the US", ["US"], [15]),
        ("Paris saw Paris", ["Paris", "Paris"], [0, 10]),
        ("Bo met Ann and Bo", ["Ann", "Bo"], [7, 15]),
        ("New York Times of York", ["York", "New York Times"], [0, 18]),
        ("O\u2019Neil, Zoe\u0308, Zoe", ["O'Neil", "Zoe", "Zoë"], [0, 8, 14]),
        ("他去了北京看朋友", ["北京"], [3]),
    ],
)
def test_a_quote_finds_its_own_place(text, quoted, starts):
    assert [start for start, _, _ in spans_of(text, [[each, "X"] for each in quoted])] == starts


def test_what_is_not_placed_is_listed_and_leaves_the_rest_unknown(read):
    entities = {"PER": ["Adaline Quill", "Bo"], "LOC": ["Yor"]}
    found = read("a.jsonl", lines({"text": TEXT, "entities": entities}))
    assert [(x.detail, x.lost) for x in found.changes] == [('"Bo" PER', 1), ('"Yor" LOC', 1)]
    assert found.corpus.documents[0].unknown() == [(14, 28)]
    assert place_answer("Bo met Bo.", {"PER": ["Bo"]}).document.unknown() == [(7, 9)]


def test_labels_that_were_not_asked_for_are_not_placed():
    document, unplaced, _ = place_answer(TEXT, {"per": ["Quill"], "VERB": ["left"]}, labels=["PER"])
    assert ([x.label for x in document.spans], [x.words for x in unplaced]) == (["PER"], ["left"])


@pytest.mark.parametrize("answer", ["I cannot help.", '{"entities": [{"text": "Ada', "", None, 7])
def test_an_answer_that_cannot_be_read_labels_nothing(answer):
    found = place_answer(TEXT, answer)
    assert (found.is_understood, found.document.unknown()) == (False, [(0, len(TEXT))])


@pytest.mark.parametrize(
    ("blocks", "spans"),
    [
        (["[]```", f"{BY_LABEL}```"], SPANS),
        (['{"PER": ["Adaline Quill"]}```', '{"LOC": ["New York"]}```'], SPANS[1:]),
        (["[]```", BY_LABEL[:20]], []),
    ],
)
def test_of_several_blocks_none_passes_for_the_whole_answer(blocks, spans):
    document = place_answer(TEXT, " Or: ".join(f"```json\n{x}" for x in blocks)).document
    assert [x[:3] for x in document.spans] == spans
    assert any(start <= TEXT.index("left") < end for start, end in document.unknown())


def test_no_entities_differs_from_marks_that_break_off():
    assert [place_answer(TEXT, each).document.unknown() for each in ("[]", "{}", TEXT)] == [[]] * 3
    assert place_answer(TEXT, "<PER>Adaline Quill</PER> left <LOC>Ne").document.unknown() == [
        (14, 28)
    ]


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "a.csv"])
def test_inline_marks_are_taken_out_of_their_texts(read, name):
    texts = ["<ORG>Bank of [Oslo](LOC)</ORG> <b>fell</b>", "See [1] and [it](a.html)", "<ORG>Up"]
    content = lines(*({"text": x} for x in texts)) if name == "a.jsonl" else "\n".join(texts)
    found = read(name, "text\n" * (name == "a.csv") + content)
    assert [x.text for x in found.corpus.documents] == ["Bank of Oslo <b>fell</b>", *texts[1:]]
    assert phrases(found.corpus) == [("Bank of Oslo", "ORG"), ("Oslo", "LOC")]
    assert [bool(x.unknown()) for x in found.corpus.documents] == [False, False, True]


@pytest.mark.parametrize("is_quoted", [True, False])
def test_one_record_with_wrong_offsets_does_not_fail_the_file(read, is_quoted):
    def record(number, shift):
        span = {"start": 19 + shift, "end": 27 + shift, "label": "LOC"}
        return {
            "id": number,
            "text": TEXT,
            "spans": [span | {"text": "New York"} if is_quoted else span],
        }

    found = read("a.jsonl", lines(*(record(n, 2 * (n == 7)) for n in range(100))))
    assert phrases(found.corpus) == [("New York", "LOC")] * (99 + is_quoted)
    assert [each.place for each in found.changes] == ["a.jsonl, line 8"]
    assert bool(found.corpus.documents[7].unknown()) != is_quoted


def test_inclusive_ends_show_by_the_quoted_words(read):
    spans = [{"start": a, "end": b - 1, "label": x, "text": TEXT[a:b]} for a, b, x in SPANS]
    found = read("a.jsonl", lines({"text": TEXT, "spans": spans}))
    assert (phrases(found.corpus), "last character" in found.changes[0].kind) == (PHRASES, True)


def test_a_tools_own_file_whose_text_has_changed_is_still_refused(read):
    with pytest.raises(InputError, match="changed after"):
        read("brat", {"a.txt": f"So {TEXT}", "a.ann": "T1\tLOC 19 27\tNew York\n"})
