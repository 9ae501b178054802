"""Public corpora, downloaded by URL and checksum."""

import csv
from pathlib import Path
from typing import NamedTuple

import pooch

from slf_app.errors import InputError
from slf_app.files import user_cache
from slf_app.formats.reader import read_corpus
from slf_app.workspace.workspace import Workspace

_TIMEOUT_SECONDS = 20


class PublicCorpus(NamedTuple):
    title: str
    licence: str
    credit: str
    files: dict[str, tuple[str, str]]
    """Each split's URL and SHA-256."""


def catalogue() -> list[PublicCorpus]:
    found: dict[str, PublicCorpus] = {}
    with Path(__file__).with_name("catalogue.tsv").open(encoding="utf-8", newline="") as stream:
        for row in csv.DictReader(stream, delimiter="\t"):
            entry = found.setdefault(
                row["corpus"], PublicCorpus(row["corpus"], row["licence"], row["credit"], {})
            )
            entry.files[row["split"]] = row["url"], row["sha256"]
    return list(found.values())


def _download(title: str, url: str, checksum: str) -> Path:
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
    try:
        return Path(
            pooch.retrieve(
                url,
                checksum,
                f"{checksum[:16]}.conll",
                user_cache() / "downloads",
                downloader=downloader,
            )
        )
    except ValueError:
        cause = "is not the file that was expected: its checksum differs. Try again later"
    except OSError:
        cause = "cannot be reached. Check the connection and the disk space, and try again"
    raise InputError(f"{title} was not downloaded. {url} {cause}, or upload a copy of your own.")


def install(workspace: Workspace, entry: PublicCorpus) -> dict[str, int]:
    """Returns the id of each split. Splits that are already in the workspace are
    not added again."""
    credit = f"{entry.credit}. Licence: {entry.licence}."
    present = {
        each.name: each.id for each in workspace.corpora.all() if each.about.credit == credit
    }
    names = {split: f"{entry.title}, {split}" for split in entry.files}
    missing = {
        name: read_corpus(_download(entry.title, *entry.files[split])).corpus
        for split, name in names.items()
        if name not in present
    }
    present |= zip(missing, workspace.corpora.add(missing, credit), strict=True)
    return {split: present[name] for split, name in names.items()}
