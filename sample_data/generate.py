"""Writes the example: a small invented world of local news. Run it from this folder."""

import gzip
import random
import re
from pathlib import Path

from vocabulary import FILLERS, TEMPLATES

SIZES = {"train": 160, "test": 400, "raw": 14_000}
rng = random.Random(7)


def invented(starts: str, middles: str, ends: str, count: int) -> list[str]:
    parts = [each.split() for each in (starts, middles, ends)]
    names = dict.fromkeys(
        "".join(map(rng.choice, parts)).replace("_", "") for _ in range(2 * count)
    )
    return list(names)[:count]


STARTS = (
    "Al Bel Bran Cal Cor Dar Del El Fen Gar Hal Is Jor Kel Lor Mar Nor Or Pel Quil "
    "Ros Sar Tal "
    "Ul Ver Wen Yar Zel"
)
MIDDLES = "_ _ a e i o an en ar ol im ud"
# The kinds share their endings, so spelling alone cannot tell them apart.
POOL = invented(STARTS, MIDDLES, "ven ton dar mir sk ra ley nd via ric wick lo", 1100)
GIVEN = invented(STARTS, "_ _ i a", "a o ine us ette ik", 90)
NAMES = {"PER": POOL[:380], "LOC": POOL[380:660], "ORG": POOL[660:900], "EVENT": POOL[900:1000]}
NAMES["ORG"][5:60:5] = NAMES["LOC"][2:35:3]  # clubs that are called after their towns
FORMS = {
    "PER": ["{given} {name}", "{given} {name}", "{name}", "{name}"],
    "LOC": ["{name}"] * 8 + ["Port {name}", "{name} Valley", "Lake {name}"],
    "ORG": ["{name}"] * 5 + ["{name} Mills", "{name} Bank", "{name} Works", "University of {name}"],
    "EVENT": ["{name} Fair", "{name} Cup", "{name} Festival", "{name}", "{name} Regatta"],
}


def mention(label: str) -> list[tuple[str, str]]:
    names = NAMES[label]
    name = rng.choices(names, [1 / (rank + 12) for rank in range(len(names))])[0]
    words = rng.choice(FORMS[label]).format(name=name, given=rng.choice(GIVEN)).split()
    return [(word, f"{'I' if at else 'B'}-{label}") for at, word in enumerate(words)]


def expand(template: str) -> list[tuple[str, str]]:
    tokens = []
    for word in template.split():
        if slot := re.fullmatch(r"<(.+)>", word):
            kind = rng.choice(slot[1].split("|"))
            tokens += (
                mention(kind) if kind in NAMES else expand(rng.choice(FILLERS[kind].split("; ")))
            )
        else:
            tokens.append((word, "O"))
    return tokens


def sentence() -> list[tuple[str, str]]:
    (first, tag), *rest = expand(rng.choice(TEMPLATES))
    return [(first[0].upper() + first[1:], tag), *rest, (".", "O")]


def written(tokens: list[tuple[str, str]]) -> str:
    return re.sub(r" ([.,]|'s)", r"\1", " ".join(word for word, _ in tokens))


for split in ("train", "test"):
    rows = ("".join(f"{word}\t{tag}\n" for word, tag in sentence()) for _ in range(SIZES[split]))
    Path(f"{split}.conll").write_text("\n".join(rows), encoding="utf-8")
paragraphs = (" ".join(written(sentence()) for _ in range(4)) for _ in range(SIZES["raw"] // 4))
Path("raw.txt.gz").write_bytes(gzip.compress("\n".join(paragraphs).encode(), mtime=0))
