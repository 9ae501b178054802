"""The cache of tokenised text never changes a result."""

import subprocess
import sys

from making import SAMPLE, save

from slf_app.formats.alterations import logging_omissions
from slf_app.options.reading import ReadOptions
from slf_app.raw.shards import RawFile, store
from slf_app.tokens.tokeniser import Tokeniser

RAW = RawFile(SAMPLE / "raw.txt.gz")


def test_a_shard_that_is_damaged_but_keeps_its_size_is_made_again(tmp_path):
    (shard,) = store(RAW, Tokeniser(), tmp_path).shards
    ids, path = shard.load().words.ids.tolist(), shard.content / "ids.npy"
    path.write_bytes(path.read_bytes()[:-400] + bytes(400))
    assert shard.load().words.ids.tolist() != ids
    assert store(RAW, Tokeniser(), tmp_path).shards[0].load().words.ids.tolist() == ids


def test_a_full_disk_is_named_as_the_cause(tmp_path):
    program = f"""
import resource, pathlib
from slf_app.errors import in_words
from slf_app.raw.shards import RawFile, Tokeniser, store
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
try:
    store(RawFile(pathlib.Path({str(RAW.path)!r})), Tokeniser(), pathlib.Path({str(tmp_path)!r}))
except OSError as error:
    print(in_words(error))
"""
    said = subprocess.check_output([sys.executable, "-B", "-c", program], text=True)
    assert "File too large. Free some disk space" in said


def test_what_was_left_out_is_said_again_when_the_cache_is_used(tmp_path):
    folder = save(tmp_path / "raw", {"a.txt": "All is well.", "b.rtf": r"{\rtf1 No}"})
    for _ in range(2):
        with logging_omissions() as log:
            store(RawFile(folder, ReadOptions(skip_unreadable=True)), Tokeniser(), tmp_path)
        assert [each.place for each in log] == ["b.rtf"]
