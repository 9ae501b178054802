"""Finds the source, which lies beside this folder in a checkout and inside it in an sdist."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface


def _source(root: str) -> Path:
    inside = Path(root, "slf_app")
    return inside if inside.is_dir() else Path(root).parent / "slf_app"


class Version(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        metadata["version"] = runpy.run_path(str(_source(self.root) / "version.py"))["VERSION"]


class Source(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build_data["force_include"][str(_source(self.root))] = "slf_app"
