"""Which places a redactor hides: other mentions, kept labels, and the common rules."""

import re

import pytest
from clinic import weak_model

import slf_app
from slf_app.documents.spans import CharacterSpan
from slf_app.model.redaction.mentions import mentions
from slf_app.model.redaction.redactor import Redactor
from slf_app.model.rules.rule import Rule
from slf_app.options.redaction import RedactOptions


def only(*musts):
    """A model that finds nothing but what these labels and patterns say."""
    rules = [Rule(label=label, effect="must", pattern=pattern) for label, pattern in musts]
    return weak_model()._pipeline.with_outside_bias(100).with_rules(rules)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Bela Norwick", "<BELA NORWICK>, <bela.norwick>@x.org and Mr <Norwick>'s Norwickian"),
        ("Will", "<Will> will, and <WILL> too"),
        ("Norwick", "ask <norwick>"),
        ("Royal Hospital", "the hospital, or Hospital and <Royal>"),
        ("24", "24 mg"),
        ("7503866", "<750 3866> or scan_<7503866>.pdf"),
    ],
)
def test_other_mentions(name, text):
    plain = re.sub("[<>]", "", text)
    found = mentions([name, plain], [(CharacterSpan(0, len(name), "X"),), ()], [0, 0])
    seen = [plain[span.start : span.end] for owner, span in found if owner]
    assert seen == re.findall("<(.*?)>", text)


def test_a_name_is_hidden_in_its_own_record_and_in_no_other():
    redactor = Redactor(only(("WHO", "^Name: (?P<span>.+)")), RedactOptions())
    first, second = redactor.places_of_records(
        [["ask Oakhurst", "Name: Wen Oakhurst"], ["Oakhurst"]]
    )
    assert first == [(CharacterSpan(4, 12, "WHO"),), (CharacterSpan(6, 18, "WHO"),)]
    assert second == [()]


@pytest.mark.filterwarnings("ignore:The musts or nevers")
@pytest.mark.parametrize("coverage", [None, 0.5])
def test_a_kept_label_shields_nothing(coverage):
    model = slf_app.Model(only(("URL", r"https://\S+"), ("SSN", r"\d{3}-\d\d-\d{4}")))
    redacted = model.redact("see https://x.org/900-12-3456/a", keep=["URL"], coverage=coverage)
    assert redacted.endswith("https://x.org/[SSN]/a")
    line = Rule(label="LINE", effect="must", pattern="^Patient.+")
    model = slf_app.Model(weak_model()._pipeline.with_rules([line]))
    assert "Norwick" not in model.redact("Patient: Bela Norwick", keep=["LINE"], coverage=coverage)


COMMON = {
    "EMAIL": "o'dunleavey@x.example|jörg+a@bücherei.example|a.b@c.co.uk|иван@почта.рф",
    "URL": "https://x.example/a_(b)?c=1#d|www.x.example|HTTP://10.0.0.1:80/|x.example/a|clinic.org",
    "PHONE": "+44 20 7946 0958|+49 (0)30 901820|(202) 555-0157|202‑555‑0157|020 7946 0958|"
    "01 99 00 12 34|030/901820|612 34 56 78|+12025550157|1-800-555-0157|07700 900123",
    "IBAN": "DE89 3704 0044 0532 0130 00|GB82WEST12345698765432|NO93 8601 1117 947|"
    "FR14 2004 1010 0505 0001 3M02 606|nl91 abna 0417 1643 00|BE68 5390 0754 7034",
    "CARD": "4111 1111 1111 1111|5555-5555-5555-4444|3782 822463 10005|"
    "４１１１１１１１１１１１１１１１",
}


@pytest.mark.parametrize("label", COMMON)
@pytest.mark.parametrize("setting", ["{}", "Use {}. BANK and more", "({}), or"])
def test_the_common_rules(label, setting):
    texts = [setting.format(each) for each in COMMON[label].split("|")]
    model = slf_app.Model(only())
    wanted = [setting.format(f"[{label}]")] * len(texts)
    assert model.redact_many(texts, common_rules=True) == wanted
    assert model.redact_many(texts) == texts
    assert f"[{label}]" not in model.redact(texts[0], common_rules=True, keep=[label])


def test_the_common_rules_leave_other_numbers_and_words():
    text = (
        "On 2024-03-01 or 01.02.2024 at 09:30, 03/04/2020: 120/80 mmHg, 1,250,000 cells, "
        "0.0123456789, 3.14159265358979323, "
        "from 1990-2000, +2.5 kg, 5 mg/kg/day, and/or e.g. v1.2.3, @home."
    )
    assert slf_app.Model(only()).redact(text, common_rules=True) == text
    assert slf_app.Model(only()).redact("Tel.: 5550157", common_rules=True) == "Tel.: [PHONE]"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("wendeline oakhurst", "<oakhurst>'s sister"),
        ("Wendeline Oakhurst", "ask <oakhurst> or <Oakhurst>"),
        ("Wendeline Oak\u00adhurst", "<Oakhurst>'s sister"),
        ("family oakhurst", "the family of <oakhurst>"),
        ("Family Oakhurst", "the family of <Oakhurst>"),
    ],
)
def test_a_word_of_a_name_that_the_model_never_met_is_hidden_in_any_case(name, text):
    model = slf_app.Model(only(("WHO", "^Name: (?P<span>.+)")))
    redacted = model.redact(f"Name: {name}\n\n{re.sub('[<>]', '', text)}")
    assert redacted == f"Name: [WHO]\n\n{re.sub('<.*?>', '[WHO]', text)}"
