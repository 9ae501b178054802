import json
import shutil
from pathlib import Path
from unittest.mock import Mock

import huggingface_hub
import numpy as np
import pytest
import safetensors.torch
import torch
import transformers
from making import SAMPLE, save
from tiny_encoder import WINDOW, one_thread, save_tiny_encoder  # noqa: F401

from slf_app import progress, stored
from slf_app.errors import InputError, in_words
from slf_app.features.pretrained import pretrained_pieces
from slf_app.learners.transformer import fine_tuning, network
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


def as_bin(folder, more=None):
    weights = safetensors.torch.load_file(folder / "model.safetensors")
    torch.save(weights | (more or {}), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()


def test_a_cached_model_saved_as_biobert_is_works_offline_with_its_capitals(
    folder, encoder, tmp_path, monkeypatch
):
    home = tmp_path / "models--toy--bio"
    at = shutil.copytree(folder, home / "snapshots" / ("1" * 40))
    save(home / "refs" / "main", "1" * 40)
    pieces = json.loads((at / "tokenizer.json").read_text())["model"]["vocab"]
    (at / "vocab.txt").write_text("\n".join(sorted(pieces, key=pieces.get)))
    for each in at.glob("tokenizer*"):
        each.unlink()
    as_bin(at)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    ours = fetch("toy/bio").but(head=encoder.head)
    assert Network.of(ours).scores(BATCH) == pytest.approx(Network.of(encoder).scores(BATCH))
    words = Words.of(["the", "Qx"])
    ours, usual = (pretrained_pieces(each, words).look_up(words) for each in ("toy/bio", folder))
    assert ours == pytest.approx(usual)


@pytest.mark.parametrize("kind", ["deberta", "longformer", "deberta-v2"])
def test_other_architectures_are_fine_tuned(folder, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(network, "has_bfloat16", lambda: True)
    at = shutil.copytree(folder, tmp_path / "copy")
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 1}
    sizes |= {
        "intermediate_size": 32,
        "attention_window": 16,
        "vocab_size": len(fetch(folder).table.rows),
    }
    if kind == "deberta-v2":  # as DeBERTa-v3 comes: with only a SentencePiece model
        import sentencepiece

        for each in at.glob("tokenizer*"):
            each.unlink()
        sentencepiece.SentencePieceTrainer.train(
            input=SAMPLE / "train.conll", model_prefix=at / "spm", vocab_size=100, minloglevel=2
        )
        sizes["vocab_size"] = 110
    config = transformers.AutoConfig.for_model(kind, **sizes)
    transformers.AutoModel.from_config(config).save_pretrained(at)
    untuned = fetch(str(at)).for_tags(2, np.random.default_rng(0))
    tuned = fine_tune(untuned, BATCH, np.eye(2, dtype=bool)[CAPITALS], Plan("", 10, 0.01, 0))
    assert (Network.of(tuned).scores(BATCH).argmax(1) == CAPITALS).mean() > 0.9


def test_running_out_of_memory_is_not_blamed_on_the_model(folder, monkeypatch):
    monkeypatch.setattr(Network, "forward", lambda *_: torch.empty(2**60, dtype=torch.uint8))
    with pytest.raises(RuntimeError) as raised:
        fetch(folder)
    for error in (raised.value, torch.OutOfMemoryError("on the GPU")):
        assert "not enough memory" in in_words(error)


def test_apples_gpu_is_chosen(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert (network.device().type, network.has_bfloat16()) == ("mps", False)


def test_a_gated_model_says_how_to_log_in(monkeypatch):
    def refuse(*_):
        raise huggingface_hub.errors.GatedRepoError("", response=Mock(headers={}))

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(InputError, match=r"gated.*hf auth login"):
        fetch("toy/gated")


def change_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda at: (at / "config.json").unlink(), "no readable config.json"),
        (lambda at: (at / "tokenizer.json").unlink(), "tokenizer is missing"),
        (lambda at: (at / "model.safetensors").unlink(), "no model.safetensors"),
        (lambda at: as_bin(at, {"code": Path(at)}), "cannot be fine-tuned"),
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
