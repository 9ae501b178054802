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


MIGRATIONS: Migrations = {2: _as_stages}
