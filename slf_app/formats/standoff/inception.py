"""What INCEpTION's exports share: a project's folders, and layers whose features may be labels."""

import io
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from slf_app.documents.spans import CharacterSpan, Range
from slf_app.formats.records import CURATION, FileSpan
from slf_app.formats.source import Source, Where, zip_members

_WORK = re.compile(r"(?:.*/)?(annotation|curation)(_ser)?/([^/]+)/[^/]+")
_MANIFEST = re.compile(r"(.*/)?exportedproject[^/]*\.json")
_FILE_NAME = re.compile(r".+\.[A-Za-z]{3,6}")
_NOBODY = ("INITIAL_CAS", "TypeSystem", "CORRECTION_USER")

# A count, a link to another annotation, or an IRI.
_NO_LABEL = re.compile(r"-?\d[\d\s.\-]*|true|false|\w+://.*")


def _unpacked(source: Source) -> list[Source]:
    """XMI comes in a zip of its own, with its type system."""
    if source.suffix != ".zip":
        return [source]
    members = zip_members(io.BytesIO(source.all_bytes()), source.name)
    return [replace(each, name=f"{source.name}/{each.name}") for each in members]


def project_files(sources: list[Source]) -> list[Source]:
    """Each annotator's files, marked as theirs, if this is a project; otherwise all the files."""
    places = {each: match for each in sources if (match := _WORK.fullmatch(each.name))}
    has_manifest = any(_MANIFEST.fullmatch(each.name) for each in sources)
    # Without the manifest, a folder that is named like a file gives the layout away.
    if not places or not (
        has_manifest or all(_FILE_NAME.fullmatch(match[3]) for match in places.values())
    ):
        return sources
    readable = {source: match for source, match in places.items() if not match[2]}
    if not readable:
        raise next(iter(places)).error(
            None,
            "this project has its annotations only in INCEpTION's internal form. Export it with "
            "a secondary format: UIMA CAS XMI or JSON, or WebAnno TSV 3.",
        )
    files = []
    for source, match in readable.items():
        for each in _unpacked(source):
            if each.path.stem not in _NOBODY and source.path.stem not in _NOBODY:
                each.annotator = CURATION if match[1] == "curation" else each.path.stem
                each.document = match[3]
                files.append(each)
    return files


def layer_marks(
    span: Range, layer: str, features: Mapping[str, str], where: Where, asked: str | None
) -> Iterator[FileSpan]:
    """A mark with the layer's name for its label, and one for each feature that could be it."""
    name = layer.rpartition(".")[2]
    yield FileSpan(CharacterSpan(*span, name), where, layer=name)
    for feature, value in features.items():
        is_asked = (asked or "").lower().endswith(f"{name}.{feature}".lower())
        if value and (is_asked or not _NO_LABEL.fullmatch(value)):
            yield FileSpan(CharacterSpan(*span, value), where, layer=f"{name}.{feature}")


def by_sentence(tokens: Iterable[Range], sentences: Iterable[Range]) -> list[list[Range]]:
    starts = sorted(start for start, _ in sentences)
    cut: list[list[Range]] = [[] for _ in starts]
    for token in sorted(tokens) if starts else ():
        cut[max(bisect_right(starts, token[0]) - 1, 0)].append(token)
    return cut
