"""Model files that are damaged, hostile, newer or old."""

import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import settings
from making import ROOT
from safetensors import safe_open
from safetensors.numpy import save_file

import slf_app
from slf_app import stored
from slf_app.compression import decompress

FROZEN = ROOT / "tests/data"
TEXT = "Ms Zorina Quux said that trains to Port Zorvale were delayed."
MODELS = sorted(FROZEN.glob("version-*/*.slf"))


def contents(path):
    with safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["slf"]), {
            name: file.get_tensor(name) for name in list(file.keys())
        }


def forge(path, header, arrays):
    """With a right checksum, as an attacker would."""
    header = header | {"checksum": stored._checksum(header["content"], arrays)}
    save_file(arrays, path, {"slf": json.dumps(header)})


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name} {path.stem}")
def test_models_of_every_format_version_tag_as_they_did(path):
    expected = json.loads((path.parent / "expected.json").read_text())
    spans = slf_app.load(path).tag(expected["text"])
    assert [
        [each.start, each.end, each.label, pytest.approx(each.confidence, abs=1e-3)]
        for each in spans
    ] == expected[path.stem]


def test_a_newer_model_is_refused(tmp_path):
    header, arrays = contents(MODELS[0])
    forge(tmp_path / "model", header | {"version": stored.FORMAT_VERSION + 1}, arrays)
    with pytest.raises(slf_app.InputError, match="Upgrade"):
        slf_app.load(tmp_path / "model")


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-9],
        lambda data: b"",
        lambda data: data[:-1] + bytes([data[-1] ^ 1]),
        lambda data: b"\x80\x04N.",
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage):
    (tmp_path / "model").write_bytes(damage(MODELS[0].read_bytes()))
    with pytest.raises(slf_app.InputError, match="damaged"):
        slf_app.load(tmp_path / "model")


def _leaves(value):
    for key, each in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(each, dict | list) and key != "card":
            yield from _leaves(each)


def mutated(path, rng):
    header, arrays = contents(path)
    if rng.random() < 0.5:
        name = rng.choice(list(arrays))
        array = arrays[name]
        changes = [
            array[:-1],
            array[..., :-1],
            array[:0],
            array.T,
            array.astype(np.float64),
            np.full_like(array, 127),
            ~array if array.dtype.kind != "f" else array * np.nan,
        ]
        return header, arrays | {name: np.ascontiguousarray(changes[rng.integers(len(changes))])}
    content = json.loads(header["content"])
    holder, key = (leaves := list(_leaves(content)))[rng.integers(len(leaves))]
    values = [
        None,
        -1,
        0,
        1,
        3,
        10**12,
        1e39,
        "",
        "iobes",
        "tokens",
        "HMM",
        "words",
        "word pieces",
        [],
        {},
        True,
        *arrays,
    ]
    holder[key] = values[rng.integers(len(values))]
    return header | {"content": json.dumps(content)}, arrays


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_a_hostile_model_is_refused_or_tags_within_the_text(tmp_path, path):
    rng, tries = np.random.default_rng(0), 4 * settings.default.max_examples
    refused = tries
    for _ in range(refused):
        forge(tmp_path / "model", *mutated(path, rng))
        with suppress(slf_app.InputError), np.errstate(all="ignore"):
            assert all(
                0 <= each.start < each.end <= len(TEXT)
                for each in slf_app.load(tmp_path / "model").tag(TEXT)
            )
            refused -= 1
    assert refused > tries / 2


def test_a_frozen_model_keeps_what_a_coverage_needs():
    folder = FROZEN / "version-2"
    expected = json.loads((folder / "expected.json").read_text())
    redacted = slf_app.load(folder / "documents.slf").redact(expected["text"], coverage=0.9)
    assert redacted == expected["redacted at a coverage of 0.9"]


def test_a_released_card_keeps_its_warnings_and_knows_their_kinds(tmp_path):
    header, arrays = contents(FROZEN / "version-2" / "documents.slf")
    content = json.loads(header["content"])
    written = content["card"]["warnings"]
    assert "plain text" in written[-1]
    assert slf_app.load(FROZEN / "version-2" / "documents.slf").card["warnings"] == written
    model = slf_app.load(FROZEN / "version-2" / "documents.slf")._pipeline
    assert not model.card.has_new_rules
    assert written[-1] not in model.card.with_rules([], model.labels).warnings.values()

    written.append("The musts or nevers were changed after training. Scores from folds")
    content = json.dumps(content)
    unpacked = decompress(arrays, header.get("compressed", []))
    forge(tmp_path / "old", header | {"content": content, "compressed": []}, unpacked)
    slf_app.load(tmp_path / "old").save(tmp_path / "new")
    assert slf_app.load(tmp_path / "new")._pipeline.card.has_new_rules
