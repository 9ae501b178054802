import os
from pathlib import Path

import pytest
from hypothesis import settings
from making import SAMPLE, save

from slf_app.formats.reader import read_corpus
from slf_app.options.reading import ReadOptions
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.training.data import Data
from slf_app.training.loop import Training
from slf_app.training.preparation import Resources
from slf_app.workspace.workspace import Workspace

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.register_profile("fuzz", deadline=None, max_examples=1500, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    os.environ["SLF_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    return Path(os.environ["SLF_CACHE"])


@pytest.fixture(scope="session")
def example():
    train, test = (read_corpus(SAMPLE / f"{each}.conll").corpus for each in ("train", "test"))
    return Data(train, None, test, [RawFile(SAMPLE / "raw.txt.gz")])


@pytest.fixture(scope="session")
def train(example, cache):
    """Runs to the end, by default on the example and with no folds."""

    def run(data=example, **options):
        training = Training(data, TrainOptions(**{"folds": 0} | options), Resources(cache))
        return training, list(training.results())

    return run


@pytest.fixture(scope="session")
def model(train):
    training, results = train()
    return training.model(results[-1])


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def read(tmp_path):
    """Saves a file, or a dict of them as a folder, and reads it as a labelled corpus."""

    def run(name, content, **options):
        return read_corpus(save(tmp_path / name, content), ReadOptions(**options))

    return run
