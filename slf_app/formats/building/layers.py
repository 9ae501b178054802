"""Choosing one layer of spans, for the whole corpus at once.

A mark's layer is "Layer" or, where a layer has several features, "Layer.feature".
"""

import re
from collections import Counter
from collections.abc import Sequence

from slf_app.errors import quote
from slf_app.formats.records import Change, Marked

_ENTITIES = {"namedentity", "ents", "ner", "entity", "entities"}
_GRAMMAR = re.compile(
    r"pos(_\w+)?|tag|lemma|stem|morphologicalfeatures|chunk|coreferencelink|surfaceform|tokenform"
)
_LABEL_FEATURES = ("value", "posvalue", "label", "entity", "type", "kind", "class", "category")


def _layer(name: str) -> str:
    return name.partition(".")[0].lower()


def _evident_layer(names: Counter[str]) -> str | None:
    sizes = {_layer(name): count for name, count in reversed(names.most_common())}
    layers = [each for each in sizes if not _GRAMMAR.fullmatch(each)] or list(sizes)
    largest = max(layers, key=lambda each: (sizes[each], each in (*_ENTITIES, "pos")))
    return largest if len(layers) == 1 or largest in (*_ENTITIES, "pos") else None


def _evident_feature(names: list[str]) -> str | None:
    by_feature = {name.partition(".")[2].lower(): name for name in names}
    labelling = [name for feature, name in by_feature.items() if feature] or names
    if len(labelling) == 1:
        return labelling[0]
    return next((by_feature[each] for each in _LABEL_FEATURES if each in by_feature), None)


def _chosen(names: Counter[str], asked: str | None) -> str | None:
    if asked:
        # A type's full name, as in webanno.custom.PHI, ends in the layer's.
        wanted = f".{asked.lower()}"
        if exact := [name for name in names if "." in name and wanted.endswith(f".{name.lower()}")]:
            return exact[0]
        return _evident_feature([name for name in names if wanted.endswith(f".{_layer(name)}")])
    layer = _evident_layer(names)
    return _evident_feature([name for name in names if _layer(name) == layer])


def keep_one_layer(documents: Sequence[Marked], asked: str | None, changes: list[Change]) -> None:
    layered = [each for each in documents if any(mark.layer for mark in each.marks or ())]
    names = Counter(mark.layer for each in layered for mark in each.marks or ())
    if not names:
        return
    source, chosen = layered[0].source, _chosen(names, asked)
    if chosen is None:
        listed = ", ".join(
            f"{name} ({count:,})"
            for name, count in names.most_common(20)
            if not any(other.startswith(f"{name}.") for other in names)
        )
        cause = f"{quote(asked)} does not name one layer" if asked else "it has several span layers"
        raise source.error(None, f"{cause}. Choose one with --layer: {listed}.")
    for name, count in names.items():
        if "." not in name and _layer(name) != _layer(chosen):
            kind = f"Layer other than {chosen}, not read; choose it with --layer"
            lost = 0 if asked or _GRAMMAR.fullmatch(_layer(name)) else count
            changes.append(Change(kind, source.name, name, lost))
    for each in layered:
        kept = [mark for mark in each.marks or () if mark.layer == chosen]
        labelled = {mark[:2] for mark in kept}
        bare = [mark for mark in each.marks or () if mark.layer == chosen.partition(".")[0]]
        each.marks = kept + [mark._replace(label="") for mark in bare if mark[:2] not in labelled]
