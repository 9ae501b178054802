"""What phrases and patterns match in a text."""

import random
import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import slf_app
from slf_app.model.rules.phrases import PhraseFinder
from slf_app.model.rules.rule import Rule, Rules, matches_in
from slf_app.model.rules.texts import JoinedTexts
from slf_app.tokens.tokeniser import Tokeniser


def matched(pattern, *texts, effect="must"):
    joined = JoinedTexts.of(texts)
    rules = Rules.of([Rule(label="X", effect=effect, pattern=pattern)], Tokeniser())
    ((_, ranges),) = matches_in(joined, rules.searches)
    return [joined.text[start:end] for start, end in ranges]


def seen(phrases, text):
    return [text[start:end] for start, end, _ in PhraseFinder(phrases.split("|")).find(text)]


def decomposed(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize(
    ("phrases", "text"),
    [
        ("Vantongeren", "@<Vantongeren>, <vantongeren>/x <Vantongeren>_scan.pdf <VANTONGEREN>'s"),
        ("Vantongeren", "<Vantongeren>2020 dr<Vantongeren>Scan Vantongerens avantongeren"),
        (
            "Vantongeren",
            "<Vanton-\r\ngeren> <Van\u00adton\u200bgeren> Van tongeren <Ｖａｎｔｏｎｇｅｒｅｎ>",
        ),
        ("Ft. Bellamore", "to <Ft. Bellamore>. <ft.bellamore> <Ft . \u00a0\n Bellamore>"),
        ("Renée Großkopf", f"<RENÉE GROSSKOPF> <{decomposed('Renée')}\tGroẞkopf> Renée Groß"),
        (
            "Işıl|İpek|Νίκος",
            f"<IŞIL> <ipek> <{decomposed('İPEK')}> <ΝΙΚΟΣ> <{decomposed('νίκος')}>",
        ),
        ("Rene|Hội", f"{decomposed('René')} <Hô\u0323i> Hôi"),
        ("Mary Ann", "<mary.ann>@x.org <Mary_Ann> <Mary‑Ann> @<maryann> Mary. Ann"),
        ("O'Hara-Lund", "<O’Hara–Lund> <OʼHara Lund> <o´hara−lund>"),
        ("Al|Al An|Theo|The Hague", "AlGaAs Alan the o <Al An> <al>"),
        ("900-12-3456", "<９００‑１２‑３４５６> <٩٠٠ ١٢ ٣٤٥٦> <900123456> 900-12-34567"),
        ("Rh-|U.S.|1.5", "Rh+ <Rh−> us <U.S.> 15 <1.5>"),
        ("田中|김민수|สมชาย", f"昨日<田中>さん <김민수>는 <{decomposed('김민수')}> คุณ<สมชาย>มา"),
        (" ".join(map(str, range(30))), f"x <{' '.join(map(str, range(30)))}> y"),
        ("\u200b| ", "a \u200b b"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_a_phrase_is_found_where_a_reader_sees_it(phrases, text):
    assert seen(phrases, re.sub("[<>]", "", text)) == re.findall("<(.*?)>", text, re.DOTALL)


@given(st.integers(0, 999))
def test_phrases_cover_what_a_plain_search_covers(seed):
    rng = random.Random(seed)
    words = ["ab", "abc", "é", "c", "ß"]
    phrases = [" ".join(rng.choices(words[1:], k=rng.randint(1, 3))) for _ in range(4)]
    text = " ".join(rng.choices(words, k=60))
    wanted = {
        at
        for phrase in phrases
        for match in re.finditer(rf"\b(?={phrase}\b)", text)
        for at in range(match.start(), match.start() + len(phrase))
    }
    assert {at for a, b, _ in PhraseFinder(phrases).find(text) for at in range(a, b)} == wanted


def test_a_pattern_sees_through_look_alikes_and_still_finds_what_it_spells():
    numbers = ["900‑12‑3456", "９００-１２-７８９０", "900-1\u00ad2−3456"]
    assert matched(r"\b\d{3}-\d{2}-\d{4}\b", f"😀\ud800 {' é  '.join(numbers)}.") == numbers
    assert matched(r"\d–\d", "1–2 3-4") == ["1–2"]
    assert matched(r"é\pL+é", decomposed("an été ."), "été") == [decomposed("été"), "été"]


def test_the_manuals_rule_for_e_mail():
    manual = Path(__file__).parents[2].joinpath("docs", "rules.md").read_text("utf-8")
    addresses = ["o'dunleavey@x.example", "o’d@x.example", decomposed("jörg@bücherei.example")]
    pattern = re.search(r"EMAIL \| must \| `(.*?)`", manual)[1]
    assert matched(pattern, f"to {', '.join(addresses)}.") == addresses


def test_patterns_see_lines_but_never_the_next_document():
    assert matched(r"^Bed: (?P<span>.+)$", "é😀 Bed: 1\r\nBed:\t 2 b\nend", "Bed: 3") == [
        "2 b",
        "3",
    ]
    assert matched(r"(?s)a.*z", "a b", "c z", "a\n\nz") == ["a\n\nz"]
    assert matched(r"\s(?P<span>a)", "a", "a") == ["a", "a"]
    assert matched(r"a[^x]+z", "a b", "c z") == []


def test_a_match_inside_a_word_errs_towards_a_span():
    assert matched(r"bed \d{3}", "bed 123456") == ["bed 123456"]
    assert matched(r"bed \d{3}", "bed 123456", effect="never") == ["bed "]
    assert matched("ada", "ada.q@x.org x-ada (ada's) ada.", effect="never") == ["ada", "ada"]


@given(st.integers(0, 999))
def test_long_texts_match_as_in_pythons_own_engine(seed):
    rng = random.Random(seed)
    words = rng.choices(["ab", "é", "12", "x" * 150], [1, 9, 1, rng.choice([0, 9])], k=1_000)
    text, pattern = " ".join(words), r"(?:ab|12)(?: [é12x]+){1,40}"
    assert matched(pattern, text) == re.findall(pattern, text)


def test_patterns_that_stall_other_engines_or_repeated_searches_end(monkeypatch):
    assert matched(r"(a+ ?)+b", "a " * 50_000) == []
    monkeypatch.setattr("slf_app.model.rules.patterns.SPARE_SECONDS", 0)
    with pytest.raises(slf_app.InputError, match="Give its repeats a bound"):
        matched(r"a(?:.*b)?", "a " * 5_000 + "c " * 300_000)


@pytest.mark.parametrize("before", [0, 450, 990, 3_000])
def test_a_long_match_is_found_wherever_it_stands(before):
    block = f"BEGIN {'key ' * 2_000}BEGIN key END"
    assert matched("BEGIN.*?END", f"{'a ' * before}{block} z") == [block]
