"""The `crfsuite` learner: sklearn-crfsuite fits, and its weights go into our own fast tagger."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import sklearn_crfsuite

from slf_app import progress
from slf_app.compute.keys import KeyIndex
from slf_app.features.channels import Channel, distinct_keys
from slf_app.features.features import Features
from slf_app.learners.examples import Examples
from slf_app.learners.linear import LinearTagger
from slf_app.options.tagger import CrfsuiteOptions

_UNSEEN_TAG = -50.0  # CRFsuite never predicts a tag that it did not see


class FeatureNames:
    """Features under the names that CRFsuite knows them by: a letter, a row and an offset."""

    def __init__(self, channels: list[Channel], window: int) -> None:
        self.window = window
        self.wide_keys = distinct_keys([channel.wide for channel in channels])
        self.centre_keys = distinct_keys([channel.centre for channel in channels])

    def _rows(self, channels: list[Channel]) -> Iterator[list[list[dict[str, float]]]]:
        """For each channel, each row's features at each offset."""
        wide, centre, first = KeyIndex(self.wide_keys), KeyIndex(self.centre_keys), 0
        for channel in channels:
            yield [
                [
                    {f"w {row} {offset}": 1.0 for row in wides}
                    | {f"c {row} 0": 1.0 for row in centres if offset == self.window // 2}
                    | {f"d {row} {offset}": value for row, value in enumerate(values, first)}
                    for offset in range(self.window)
                ]
                for wides, centres, values in zip(
                    wide.find(channel.wide).tolist(),
                    centre.find(channel.centre).tolist(),
                    channel.dense.tolist(),
                    strict=True,
                )
            ]
            first += channel.dense.shape[1]

    def sentences(
        self, channels: list[Channel], bounds: np.ndarray
    ) -> Iterator[list[dict[str, float]]]:
        tables = list(
            zip(self._rows(channels), (each.rows.tolist() for each in channels), strict=True)
        )
        for first, last in pairwise(bounds.tolist()):
            items: list[dict[str, float]] = [{} for _ in range(first, last)]
            for token, item in enumerate(items, first - self.window // 2):
                for offset in range(self.window):
                    if first <= token + offset < last:
                        for table, rows in tables:
                            item.update(table[rows[token + offset]][offset])
                    else:
                        item[f"e 0 {offset}"] = 1.0
            yield items


def train(
    examples: Examples, naming: FeatureNames, options: CrfsuiteOptions
) -> sklearn_crfsuite.CRF:
    progress.report("Fitting with CRFsuite")
    crf = sklearn_crfsuite.CRF(
        c1=options.l1,
        c2=options.penalty,
        max_iterations=options.steps,
        all_possible_transitions=True,
        min_freq=-1e30,  # or a real-valued feature whose values sum below zero is dropped
    )
    tags = (map(str, examples.tags[first:last]) for first, last in pairwise(examples.bounds))
    return crf.fit(naming.sentences(examples.channels, examples.bounds), map(list, tags))


def compiled(
    crf: sklearn_crfsuite.CRF, naming: FeatureNames, examples: Examples, features: Features
) -> LinearTagger:
    tags, values = len(examples.tag_set), sum(each.dense.shape[1] for each in examples.channels)
    rows = {"w": len(naming.wide_keys), "c": len(naming.centre_keys), "d": values, "e": 1}
    weights = {
        letter: np.zeros((count, tags * (1 if letter == "c" else features.window)), np.float32)
        for letter, count in rows.items()
    }
    for (name, tag), weight in crf.state_features_.items():
        letter, row, offset = name.split()
        weights[letter][int(row), int(offset) * tags + int(tag)] = weight
    transitions = np.zeros((tags + 1, tags + 1), np.float32)
    transitions[:, np.setdiff1d(np.arange(tags), examples.tags)] = _UNSEEN_TAG
    for (before, tag), weight in crf.transition_features_.items():
        transitions[int(before), int(tag)] = weight
    return LinearTagger(
        tag_set=examples.tag_set,
        features=features,
        transitions=transitions,
        constrained=False,
        wide_keys=naming.wide_keys,
        centre_keys=naming.centre_keys,
        wide=weights["w"],
        centre=weights["c"],
        dense=weights["d"],
        edge=weights["e"][0],
    )


def fit(examples: Examples, features: Features, options: CrfsuiteOptions) -> LinearTagger:
    naming = FeatureNames(examples.channels, features.window)
    return compiled(train(examples, naming, options), naming, examples, features)
