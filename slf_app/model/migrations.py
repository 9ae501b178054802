"""From each format version of a model to the next.

A model is migrated in memory as it is read. Its file is never written to, so it needs no backup,
and the release that made it can still open it. Names in here are those of the files, not the code.
"""

from typing import Any

from slf_app.stored import Migrations


def _as_stages(model: dict[str, Any]) -> dict[str, Any]:
    stages = [
        {"kind": "cutting", "tokeniser": model["tokeniser"]},
        *({"kind": "filler", **filler} for filler in model["fillers"]),
        {"kind": "tagging", "tagger": model["tagger"]},
    ]
    return {"stages": stages, "card": model["card"]}


def _with_kinds_of_warning(model: dict[str, Any]) -> dict[str, Any]:
    """Only two kinds are ever asked for."""
    kinds = {"Its rules are in it as plain": "word lists", "The musts or nevers were": "new rules"}
    warnings = {
        next((kind for start, kind in kinds.items() if text.startswith(start)), str(number)): text
        for number, text in enumerate(model["card"]["warnings"])
    }
    return model | {"card": model["card"] | {"warnings": warnings}}


MIGRATIONS: Migrations = {2: _as_stages, 3: _with_kinds_of_warning}
