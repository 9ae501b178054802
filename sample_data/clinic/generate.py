"""Writes the notes of an invented clinic. Run it from this folder."""

import json
import random
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

LABELLED, UNLABELLED = 100, 12
HEADERS = [
    "Patient: <patient>\nBorn: <DATE>\nRecord: <ID>\nSeen by Dr <doctor> on <DATE>",
    "Record no. <ID>\nName: <patient>\nAddress: <PLACE>\nDate of visit: <DATE>",
    "Discharge note, <DATE>\nRe: <patient> (<ID>)\nFrom: Dr <doctor>",
]
SENTENCES = [
    "<surname> came in with <complaint>, which began <since>.",
    "<given> reports <complaint> and has taken <drug> <since>.",
    "Lives in <PLACE> with a sister, <NAME>, who can be reached on <PHONE>.",
    "Was treated in <PLACE> on <DATE> for <complaint>.",
    "Blood pressure was <pressure> and the pulse was regular.",
    "<sign> sign was negative.",
    "There is a family history of <disease> disease.",
    "We started <drug>, <dose> mg twice a day.",
    "<drug> was stopped because of <complaint>.",
    "Discussed with <NAME>, who agrees.",
    "Discussed with <unit>, who will follow up.",
    "Next visit on <DATE>, or sooner if <surname> feels worse.",
    "Please call <PHONE> with the results.",
    "The sample was sent to <unit> as <ID>.",
    "<PLACE> is too far to travel from, so the review will be by phone.",
]
WORDS = {
    "complaint": "a dry cough; chest pain; dizziness; a swollen knee; headaches; a rash; nausea",
    "since": "on Monday; last week; two days ago; after a fall; in the spring",
    "drug": "Amoxicillin; Ibuprofen; Metformin; Warfarin; Ramipril; Codeine; Atenolol; Naproxen",
    "sign": "Murphy's; Babinski's; Romberg's; Tinel's; Kernig's",
    "disease": "Parkinson's; Crohn's; Addison's; heart; kidney; Wilson's",
    "unit": "Cardiology; Radiology; Pathology; Neurology; the ward; Haematology",
    "dose": "5; 20; 250; 500",
    "pressure": "120/80; 135/85; 150/95; 110/70",
}
MONTHS = "January February March April May June July August September October November December"
STARTS = "Al Bel Bran Cor Dar Fen Gar Hal Jor Kel Lor Mar Nor Pel Ros Sar Tal Ver Wen Yar Zel"


def invented(rng: random.Random, endings: str) -> str:
    middle = rng.choice(["", "", "a", "en", "im", "ol"])
    return rng.choice(STARTS.split()) + middle + rng.choice(endings.split())


def detail(rng: random.Random, label: str) -> str:
    day, month, year = rng.randint(1, 28), rng.randrange(12), rng.randint(1940, 2024)
    word = invented(rng, "ven ton dar mir ley wick by")
    forms = {
        "NAME": [f"{invented(rng, 'a o ine us ik')} {word}"],
        "PLACE": [word, word, f"Port {word}", f"{word} Valley"],
        "DATE": [f"{day}/{month + 1}/{year}", f"{day} {MONTHS.split()[month]} {year}"],
        "PHONE": [f"555-01{rng.randrange(100):02}"],
        "ID": [str(rng.randrange(10**6, 10**7)), f"K{rng.randrange(10**5, 10**6)}"],
    }
    return rng.choice(forms[label])


def note(rng: random.Random) -> tuple[str, list[tuple[int, int, str]]]:
    patient = detail(rng, "NAME")
    people = dict(zip(("given", "surname"), patient.split(), strict=True))
    people |= {"patient": patient, "doctor": detail(rng, "NAME")}
    template = f"{rng.choice(HEADERS)}\n\n{' '.join(rng.sample(SENTENCES, 5))}\n"
    text, spans = "", []
    for plain, slot in re.findall(r"([^<]*)(?:<(\w+)>)?", template):
        text += plain
        if slot in WORDS:
            text += rng.choice(WORDS[slot].split("; "))
        elif slot:
            value, label = (people[slot], "NAME") if slot in people else (detail(rng, slot), slot)
            spans.append((len(text), len(text) + len(value), label))
            text += value
    return text, spans


def varied_notes(rng: random.Random) -> Iterator[tuple[str, list[tuple[int, int, str]]]]:
    """Each repeats at most one earlier sentence, or held-out notes would score too well."""
    said = set[str]()
    while True:
        text, spans = note(rng)
        sentences = set(re.split(r"\.\s|\n", text)) - {""}
        if len(sentences & said) <= 1:
            said |= sentences
            yield text, spans


if __name__ == "__main__":
    labelled = islice(varied_notes(random.Random(0)), LABELLED)
    lines = [json.dumps({"text": text, "label": spans}) for text, spans in labelled]
    Path("labelled.jsonl").write_text("\n".join(lines) + "\n", encoding="utf-8")
    for number in range(1, UNLABELLED + 1):
        text, _ = note(random.Random(99 + number))
        Path(f"notes/{number:02}.txt").write_text(text, encoding="utf-8")
