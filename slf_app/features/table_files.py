"""SLF tables as CSV, to read in a spreadsheet or to carry to another run."""

from pathlib import Path

import numpy as np

from slf_app.errors import InputError, quote
from slf_app.features.lexicon import Lexicon
from slf_app.features.slf_table import Tally
from slf_app.features.spelling import word_keys
from slf_app.formats.cells import read_cells, restore, spreadsheet
from slf_app.formats.records import Reading
from slf_app.formats.refusals import refuse_foreign
from slf_app.formats.source import sources_of
from slf_app.options.reading import ReadOptions
from slf_app.tokens.words import Words

UNKNOWN_WORD = "(any other word)"
_HEADINGS = {"word": "is", "before": "before", "after": "after", "window": "near"}


def table_to_csv(tally: Tally, smoothing: float) -> bytes:
    layout, vocabulary = tally.layout, tally.layout.vocabulary
    names = [f"{_HEADINGS[kind]} {label}" for kind in layout.kinds for label in layout.labels]
    values = tally.vectors(layout.kinds, smoothing).astype(float).round(5).tolist()
    words, counts = [*vocabulary.words.strings, UNKNOWN_WORD], [*vocabulary.counts.tolist(), 0]
    rows = ([word, count, *row] for word, count, row in zip(words, counts, values, strict=True))
    return spreadsheet(["word", "count", *names], rows)


def read_table(path: Path) -> Lexicon:
    """Any table with a "word" column and columns of numbers will do."""
    sources = sources_of(path)
    if len(sources) != 1:
        raise InputError(f"{path.name}: an SLF table is one CSV file. Give that file.")
    source = sources[0]
    refuse_foreign(source)
    lines = (each for each in read_cells(Reading(source, ReadOptions(), [])) if any(each[1]))
    names = ([cell.strip().lower() for cell in cells] for _, cells in lines)
    header = next((cells for cells in names if "word" in cells), [])
    columns = [at for at, name in enumerate(header) if name not in ("word", "count", "")]
    rows: dict[str, list[float]] = {}
    for line, cells in lines if columns else ():
        try:
            values = [float(cells[column].replace(",", ".")) for column in columns]
            word = restore(cells[header.index("word")].strip())
        except (ValueError, IndexError):
            values = [np.nan]
        if not all(abs(value) < 60_000 for value in values):
            message = f"{quote(' '.join(cells))} is not a word and {len(header) - 1} small numbers."
            raise source.error(line, f"{message} Export the table again.")
        rows.setdefault(word, values)
    if not rows:
        message = 'this is not an SLF table: it needs a column "word" and then columns of numbers.'
        raise source.error(1, f"{message} Export one from Models, or with slf train --save-table.")
    unknown = rows.pop(UNKNOWN_WORD, [0.0] * len(columns))
    keys = word_keys(Words.of(list(rows)))
    return Lexicon.of("imported SLF", keys, np.array([*rows.values(), unknown]))
