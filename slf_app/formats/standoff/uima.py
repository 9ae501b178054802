"""UIMA's CAS, as INCEpTION exports it in XMI or in JSON."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from types import ModuleType
from typing import Any
from xml.parsers import expat

from slf_app.errors import InputError, require_library
from slf_app.formats.alterations import RELATIONS
from slf_app.formats.format import Format, ending_in
from slf_app.formats.records import FileSpan, Marked, Reading
from slf_app.formats.source import Source
from slf_app.formats.standoff.inception import by_sentence, layer_marks
from slf_app.formats.text import write_back_bare

_XMI = re.compile(r"\s*<(?s:.){0,2000}?\bxmi:XMI\b")
_JSON = re.compile(r'\s*\{\s*"%(TYPES|HEADER|FEATURE_STRUCTURES|VIEWS)"')
_TYPE_SYSTEM = re.compile(r"\s*<(?s:.){0,2000}?\btypeSystemDescription\b")
# XML 1.1 may refer to control characters, and Python's parsers know only 1.0. Unicode keeps 32
# noncharacters for a program's own use, and these stand in for them.
_CONTROL = re.compile(rb"&#(?:x0*([01]?[0-9a-fA-F])|0*([12]?\d|3[01]));")
_STAND_INS = 0xFDD0
_CONTROLS = {_STAND_INS + code: code for code in range(32)}
_BUILT_IN = ("sofa", "begin", "end")
_NOT_SPANS = re.compile(
    r".*\.(metadata|transform)\.type\..*|.*\.(Token|Sentence|Paragraph|Heading|Div)|uima\..*"
    r"|.*\.(pdf|xml)\.type\..*"
)


def _types_used(source: Source, data: bytes) -> dict[str, dict[str, bool]]:
    """Each type's features, and whether each is a list. The XMI shows all that is needed of its
    type system, which is often left behind. No document type gets past this point."""
    types, path = defaultdict[str, dict[str, bool]](dict), list[str]()

    def start(tag: str, attributes: dict[str, str]) -> None:
        package = tag.rpartition(" ")[0].removeprefix("http:///").removesuffix(".ecore")
        name = tag.rpartition(" ")[2]
        path.append(f"{package.replace('/', '.')}.{name}".removeprefix("uima.noNamespace."))
        if len(path) == 2:
            plain = (each for each in attributes if " " not in each)
            types[path[1]] = dict.fromkeys(plain, False) | types[path[1]]
        elif len(path) == 3:
            types[path[1]][name] = True

    def refuse(*_: object) -> None:
        message = "it declares a document type, which could fetch files or expand entities."
        raise source.error(parser.CurrentLineNumber, f"{message} Export it again as plain XMI.")

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: path.pop()
    parser.StartDoctypeDeclHandler = refuse
    parser.Parse(data, True)
    return types


def _stand_in(match: re.Match[bytes]) -> bytes:
    return b"&#%d;" % (_STAND_INS + (int(match[1], 16) if match[1] else int(match[2])))


def _load_xmi(cassis: ModuleType, source: Source) -> Any:
    data, system = _CONTROL.sub(_stand_in, source.all_bytes()), cassis.TypeSystem()
    for name, features in _types_used(source, data).items():
        if not name.startswith(("uima.cas.", "uima.tcas.")):
            is_span = "sofa" in features and "end" in features
            kind = system.create_type(name, "uima.tcas.Annotation" if is_span else "uima.cas.TOP")
            for feature, is_list in features.items():
                if not (is_span and feature in _BUILT_IN):
                    system.create_feature(kind, feature, "uima.cas.String" + "Array" * is_list)
    return cassis.load_cas_from_xmi(io.BytesIO(data), system)


def _load(source: Source) -> Any:
    require_library("cassis", f"{source.name}: reading UIMA")
    import cassis

    try:
        with warnings.catch_warnings(action="ignore"):
            if _JSON.match(source.head):
                return cassis.load_cas_from_json(source.text())
            return _load_xmi(cassis, source)
    except InputError:
        raise
    except Exception as error:  # cassis passes on whatever its parsers and its look-ups raise
        message = f"this CAS is damaged ({str(error)[:200]}). Export it again."
        raise source.error(None, message) from None


def _marks(reading: Reading, annotation: Any) -> Iterator[FileSpan]:
    names = [each.name for each in annotation.type.all_features if each.name not in _BUILT_IN]
    if "Governor" in names:  # a relation
        reading.note(RELATIONS, None, annotation.type.short_name)
        return
    features = {}
    for name in names:
        value = getattr(annotation.get(name), "elements", annotation.get(name))
        listed = value if isinstance(value, list) else [value]
        features[name] = "|".join(each for each in listed if isinstance(each, str)).translate(
            _CONTROLS
        )
    span, layer = (annotation.begin or 0, annotation.end or 0), annotation.type.name
    layer = "POS" if ".type.pos." in layer else layer
    yield from layer_marks(span, layer, features, f"offset {span[0]}", reading.options.layer)


def read(reading: Reading) -> Iterator[Marked]:
    source = reading.source
    if _TYPE_SYSTEM.match(source.head):
        return
    cas = _load(source)
    annotations = list(cas.select("uima.tcas.Annotation"))
    bounds = defaultdict(list)
    for each in annotations:
        bounds[each.type.short_name].append((each.begin or 0, each.end or 0))
    spans = (each for each in annotations if not _NOT_SPANS.fullmatch(each.type.name))
    marks = [mark for each in spans for mark in _marks(reading, each)]
    name, cut = str(source.path.with_suffix("")), by_sentence(bounds["Token"], bounds["Sentence"])
    yield Marked(
        source, name, (cas.sofa_string or "").translate(_CONTROLS), marks, exact=True, cut=cut
    )


FORMAT = Format(
    name="uima",
    title="UIMA CAS in XMI or JSON (INCEpTION)",
    aliases=("xmi",),
    opening=re.compile("|".join(each.pattern for each in (_XMI, _JSON, _TYPE_SYSTEM))),
    read=read,
    write_back=write_back_bare,
    name_back=ending_in(".txt"),
)
