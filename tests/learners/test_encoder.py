import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from tiny_encoder import WINDOW, one_thread, save_tiny_encoder  # noqa: F401

from slf_app import progress, stored
from slf_app.errors import InputError
from slf_app.features.pretrained import pretrained_pieces
from slf_app.learners.transformer import fine_tuning
from slf_app.learners.transformer.encoder import Encoder
from slf_app.learners.transformer.fine_tuning import Plan, fine_tune
from slf_app.learners.transformer.hub import fetch
from slf_app.learners.transformer.network import Network
from slf_app.tokens.batch import Batch
from slf_app.tokens.words import Words

SENTENCES = [["the", "Xq", "said", "."], ["of"], ["Zz", "in", "the", "a1", ",", "to", "Q"]]
BATCH = Batch.of_tokens(SENTENCES * 8)
CAPITALS = np.array([word.istitle() for each in SENTENCES * 8 for word in each], np.int32)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def encoder(folder):
    return fetch(folder).but(head=np.random.default_rng(0).normal(size=(33, 2)).astype("f"))


def test_a_stored_encoder_scores_as_transformers_itself_does(folder, encoder, tmp_path):
    stored.save(encoder, tmp_path / "encoder")
    assert folder.encode() not in (tmp_path / "encoder").read_bytes()
    ours = Network.of(stored.load(Encoder, tmp_path / "encoder")).scores(Batch.of_tokens(SENTENCES))
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model, vectors = transformers.AutoModel.from_pretrained(folder), []
    for words in SENTENCES:
        cut = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        firsts = [cut.word_ids().index(number) for number in range(len(words))]
        vectors.append(model(**cut).last_hidden_state[0, firsts].detach())
    head = torch.tensor(encoder.head)
    theirs = (torch.cat(vectors) @ head[:-1] + head[-1]).log_softmax(1)
    assert ours == pytest.approx(theirs.numpy(), abs=0.15)


@pytest.mark.parametrize("length", [1, 6, 7, 8, 21, 22, 23, 300])
def test_each_word_of_a_long_sentence_is_read_once_with_its_context(encoder, length):
    odd = ["the", "\xad", "[SEP]", "Qzx", "\ud800", "x" * 5000]
    words = [odd[at % len(odd)] for at in range(length)]
    cutter = encoder.cutter
    windows = cutter.windows(Batch.of_tokens([["of"], words]))[1:]
    assert max(len(each.pieces) for each in windows) <= WINDOW
    assert np.concatenate([each.tokens for each in windows]).tolist() == [*range(1, length + 1)]
    read = [cutter.tokenizer.id_to_token(n) for each in windows for n in each.pieces[each.places]]
    assert read == [["the", "[UNK]", "[", "Q", "?", "x"][at % 6] for at in range(length)]
    assert all(each.places[0] > 2 for each in windows[1:])


def test_a_cut_off_fit_resumes_from_its_draft(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(fine_tuning, "_SECONDS_BETWEEN_DRAFTS", 0)
    plan, steps = Plan("", epochs=10, rate=0.01, seed=0, draft=tmp_path / "draft"), []

    def cut_off(activity, done, total):
        steps.append(done)
        if len(steps) == 28:
            raise KeyboardInterrupt

    with progress.listening(cut_off):
        with pytest.raises(KeyboardInterrupt):
            fine_tune(encoder, BATCH, np.eye(2, dtype=bool)[CAPITALS], plan)
        tuned = fine_tune(encoder, BATCH, np.eye(2, dtype=bool)[CAPITALS], plan)
    assert len(steps) == 31
    assert (Network.of(encoder).scores(BATCH).argmax(1) != CAPITALS).any()
    assert (Network.of(tuned).scores(BATCH).argmax(1) == CAPITALS).all()


def test_a_fit_ends_when_its_time_is_up(encoder):
    tuned = fine_tune(
        encoder,
        BATCH,
        np.eye(2, dtype=bool)[CAPITALS],
        Plan("", 10**9, rate=0.01, seed=0, seconds=0.01),
    )
    assert tuned.head.shape == encoder.head.shape


def test_a_model_in_several_files_with_an_older_tokenizer_is_the_same(folder, tmp_path):
    other = save_tiny_encoder(tmp_path, max_shard_size="20KB")
    pieces = json.loads((tmp_path / "tokenizer.json").read_text())["model"]["vocab"]
    (tmp_path / "vocab.txt").write_text("\n".join(sorted(pieces, key=pieces.get)))
    (tmp_path / "tokenizer.json").unlink()
    assert not (tmp_path / "model.safetensors").exists()
    assert stored.to_bytes(fetch(other).table) == stored.to_bytes(fetch(folder).table)
    words = Words.of(["the", "Qx"])
    ours, usual = (pretrained_pieces(each, words).look_up(words) for each in (other, folder))
    assert ours == pytest.approx(usual)


def change_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda at: (at / "config.json").unlink(), "no readable config.json"),
        (lambda at: (at / "tokenizer.json").unlink(), "tokenizer is missing"),
        (lambda at: (at / "model.safetensors").rename(at / "pytorch_model.bin"), "safetensors"),
        (lambda at: (at / "model.safetensors").write_bytes(b"cut"), "cannot be fine-tuned"),
        (lambda at: change_config(at, num_hidden_layers=2), "weights lack"),
        (
            lambda at: change_config(at, model_type="own", auto_map={"AutoModel": "a.B"}),
            "never run",
        ),
    ],
)
def test_an_unusable_folder_is_refused_with_the_cause(folder, tmp_path, damage, message):
    damage(shutil.copytree(folder, tmp_path / "copy"))
    with pytest.raises(InputError, match=message):
        fetch(str(tmp_path / "copy"))


def test_a_stored_encoder_can_name_no_code_and_no_sizes_but_its_own(encoder):
    for name in ("auto_map", "attn_implementation", "_attn_implementation_internal"):
        with pytest.raises(ValueError, match="outside code"):
            encoder.but(config=encoder.config | {"inner": {name: "some/code"}})
    for change in ({"num_hidden_layers": 10**9}, {"hidden_size": 64}, {"model_type": "own"}):
        with pytest.raises(InputError, match="does not run"):
            Network.of(encoder.but(config=encoder.config | change))
