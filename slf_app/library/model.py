"""A model, and the spans that it finds."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, repeat
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slf_app.compute.garbage import collection_paused
from slf_app.documents.limits import in_blocks
from slf_app.errors import quote, saying_what_to_install
from slf_app.library.spans import TaggedText, TaggedTexts, spans_in

if TYPE_CHECKING:
    from slf_app.formats.objects.paths import FieldChoice
    from slf_app.model.pipeline import Pipeline
    from slf_app.model.redaction.records import RecordRedactor

_REDACT_RULE = "redact takes a string, and redact_many a list of strings"
_TEXTS_RULE = "tag takes a string, and tag_many a list of strings"


class Model:
    """A trained tagger. Get one from `train` or `load`; it may be shared between threads."""

    def __init__(self, pipeline: "Pipeline", teacher: "Pipeline | None" = None) -> None:
        self._pipeline = pipeline
        self.teacher: Model | None = Model(teacher) if teacher else None
        """After `train` with `keep_teacher`. It is saved by its own `save`."""

    @property
    def labels(self) -> tuple[str, ...]:
        return self._pipeline.labels

    @property
    def layers(self) -> int:
        """1 for a flat model. With more, its spans may nest and overlap."""
        return len(self._pipeline.tagger.layers)

    @property
    def card(self) -> dict[str, Any]:
        """The data, options, scores and version that the model was made with."""
        return self._pipeline.card.model_dump(mode="json")

    def tag(self, text: str) -> TaggedText:
        """The spans of one document, with offsets in characters."""
        if not isinstance(text, str):
            raise TypeError(_TEXTS_RULE)
        return spans_in([text], self._pipeline)[0]

    def tag_many(self, texts: Iterable[str]) -> TaggedTexts:
        """As `tag` for each text, and faster than one at a time."""
        blocks = in_blocks(_strings(texts, _TEXTS_RULE), self._pipeline.block_chars)
        tagged = chain.from_iterable(spans_in(each, self._pipeline) for each in blocks)
        with collection_paused():
            return TaggedTexts(tagged, _index_of(texts))

    def tag_tokens(
        self,
        sentences: Iterable[Sequence[str]],
        documents: Iterable[object] | None = None,
        *,
        layer: int | None = None,
    ) -> list[list[str]]:
        """A tag for each token of sentences that are already cut: IOB2, or the token's own tag.

        Each sentence is tagged alone, unless `documents` has an id for each: then neighbours with
        the same id are read together.

        Tags cannot nest, so of a nested model they show the outermost spans. `layer`, from 1 up to
        `layers`, gives that layer's instead.
        """
        if layer is not None and layer not in range(1, self.layers + 1):
            raise ValueError(f"layer is {quote(layer)}, but the model's are 1 to {self.layers}")
        refuse_table(sentences)
        listed = list(sentences)
        if str in set(map(type, listed)):
            raise TypeError("tag_tokens takes a list of sentences, each a list of tokens")
        ids = None if documents is None else list(documents)
        if ids is not None and len(ids) != len(listed):
            raise ValueError(f"documents has {len(ids):,} ids for {len(listed):,} sentences")
        return self._pipeline.tag_tokens(listed, ids, layer and layer - 1)

    def redact(
        self,
        text: str,
        style: str = "label",
        *,
        coverage: float | None = None,
        keep: Sequence[str] = (),
        key: str | None = None,
        common_rules: bool = False,
        strict: bool = False,
        allow: Sequence[str] = (),
    ) -> str:
        """The text with its spans replaced, as `slf redact` does it: by their "label", by a "mask"
        of their length, or by a "pseudonym", which under a `key` is the same in all documents.

        `coverage` is the share of true spans to hide wholly. It is an estimate for text like the
        training text, and no guarantee. Labels in `keep` are not hidden. `common_rules` also
        hides e-mail and web addresses, phone numbers, IBANs and card numbers by their form.

        The result is searched for what was hidden in it. What is left gives a warning, or an
        `InputError` if `strict`. Words in `allow` may be left.
        """
        with self._redacting(None, strict, style, coverage, keep, key, common_rules, allow) as run:
            return run.texts(_strings([text], _REDACT_RULE))[0]

    def redact_many(
        self,
        texts: Iterable[str],
        style: str = "label",
        *,
        coverage: float | None = None,
        keep: Sequence[str] = (),
        key: str | None = None,
        common_rules: bool = False,
        strict: bool = False,
        allow: Sequence[str] = (),
    ) -> list[str]:
        """As `redact` for each text, and much faster than one at a time."""
        blocks = in_blocks(_strings(texts, _REDACT_RULE))
        with self._redacting(None, strict, style, coverage, keep, key, common_rules, allow) as run:
            return list(chain.from_iterable(map(run.texts, blocks)))

    def redact_records(
        self,
        records: Iterable[Mapping[str, Any]],
        style: str = "label",
        *,
        fields: Sequence[str] = (),
        all_fields: bool = False,
        coverage: float | None = None,
        keep: Sequence[str] = (),
        key: str | None = None,
        common_rules: bool = False,
        strict: bool = False,
        allow: Sequence[str] = (),
    ) -> list[dict[str, Any]]:
        """Copies of the records, with their "text" redacted, or the `fields` that paths such as
        "messages[].content" name, or every string. Pseudonyms are shared within a record.

        Lists of spans and tokens are left out. Other fields that look like text, or that hold
        what was hidden, give a warning, or an `InputError` if `strict`.
        """
        from slf_app.formats.objects.paths import FieldChoice

        listed = list(records)
        if not all(isinstance(each, Mapping) for each in listed):
            raise TypeError('redact_records takes a list of dicts, as frame.to_dict("records") is')
        chosen = FieldChoice.of(fields, all_fields)
        with self._redacting(
            chosen, strict, style, coverage, keep, key, common_rules, allow
        ) as run:
            return run.records(listed)

    @contextmanager
    def _redacting(
        self,
        chosen: "FieldChoice | None",
        strict: bool,
        style: str,
        coverage: float | None,
        keep: Sequence[str],
        key: str | None,
        common_rules: bool,
        allow: Sequence[str],
    ) -> Iterator["RecordRedactor"]:
        from slf_app.model.redaction.records import RecordRedactor
        from slf_app.model.redaction.redactor import Redactor
        from slf_app.options.redaction import RedactOptions

        given = {"style": style, "coverage": coverage, "keep": keep, "key": key}
        given |= {"common_rules": common_rules, "allow": allow}
        options = RedactOptions.checked(**RedactOptions.from_python(given))
        yield (run := RecordRedactor(Redactor(self._pipeline, options, notices=False), chosen))
        for warning in run.warnings(strict):
            warnings.warn(warning, stacklevel=4)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the one file that `load` and the command line open."""
        from slf_app import stored

        stored.save(self._pipeline, Path(path))

    def __repr__(self) -> str:
        return f"<Model of {', '.join(self.labels)}>"


def _index_of(texts: object) -> Sequence[object] | None:
    """That of a pandas Series. A list's `index` is a method."""
    index = getattr(texts, "index", None)
    return None if callable(index) else index


def refuse_table(given: object) -> None:
    """Iterating over one gives the names of its columns, which would pass for the texts."""
    if hasattr(given, "columns"):
        raise TypeError('This is a whole table. Give its column of texts, as in frame["text"].')
    if isinstance(given, Mapping):
        raise TypeError("This is a mapping, whose keys would be read. Give a list of the texts.")


def _strings(texts: Iterable[str], rule: str) -> list[str]:
    if isinstance(texts, str):
        raise TypeError(rule)
    refuse_table(texts)
    listed = list(texts)
    if not all(map(isinstance, listed, repeat(str))):
        at = next(at for at, each in enumerate(listed) if not isinstance(each, str))
        index = _index_of(texts)
        place = f"item {at}" if index is None else f"the row with the index {index[at]}"
        raise TypeError(
            f"{rule}, but {place} is {quote(listed[at])}. "
            'Leave missing values out with dropna(), or make them empty with fillna("").'
        )
    return listed


@saying_what_to_install()
def load(path: str | PathLike[str]) -> Model:
    """Open a model file. Raises `InputError` if it is missing, damaged or from a later version."""
    from slf_app import stored
    from slf_app.model.pipeline import Pipeline

    return Model(stored.load(Pipeline, Path(path)))
