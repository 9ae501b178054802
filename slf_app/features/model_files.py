"""A pretrained model's files, from a folder or from the Hugging Face hub.

Files are fetched one by one, and `transformers` is only ever shown their folder. Given a name, it
would also call a service that converts weights.
"""

import json
from pathlib import Path
from typing import Any

from slf_app.errors import InputError, quote, require_library

_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_TOKENIZER_SETTINGS = ("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json")
_SENTENCEPIECE_FILES = ("spm.model", "spiece.model", "sentencepiece.bpe.model")
_VOCABULARIES = ("vocab.txt", "vocab.json", "merges.txt", "bpe.codes", *_SENTENCEPIECE_FILES)
_CASED_SHARE = 0.02  # of the pieces; an uncased vocabulary has only a few, such as [CLS]


def model_file(name: str, file: str) -> Path | None:
    """None if the model is there, and has no such file."""
    if Path(name).is_dir():
        return Path(name) / file if (Path(name) / file).is_file() else None
    import huggingface_hub
    from huggingface_hub import errors

    try:
        return Path(huggingface_hub.hf_hub_download(name, file))
    except errors.RemoteEntryNotFoundError:
        return None
    except errors.GatedRepoError:
        raise InputError(
            f"{quote(name)} is gated. Accept its terms on its page at Hugging Face, and log in "
            "with `hf auth login` or by setting HF_TOKEN."
        ) from None
    except Exception as error:  # its errors come from several HTTP libraries
        is_offline = isinstance(error, errors.LocalEntryNotFoundError)
        if is_offline and isinstance(
            huggingface_hub.try_to_load_from_cache(name, "config.json"), str
        ):
            return None  # what an earlier download left is all that there is
        raise InputError(
            f"{quote(name)} is no folder, and Hugging Face did not give its {file} "
            f"({type(error).__name__}). Check the name, such as google-bert/bert-base-cased, and "
            "the connection. For a private model, log in with `hf auth login`."
        ) from None


def weight_files(name: str, endings: tuple[str, ...] = ("",)) -> list[Path]:
    """Of a model in several files, only those with a weight whose name ends so are fetched."""
    for file in _WEIGHTS:
        if path := model_file(name, file):
            return [path]
        if index := model_file(name, f"{file}.index.json"):
            homes = json.loads(index.read_bytes())["weight_map"]
            parts = sorted({homes[each] for each in homes if each.endswith(endings)})
            return [path for each in parts if (path := model_file(name, each))]
    advice = "Save it with save_pretrained" if Path(name).is_dir() else "Check the connection"
    raise InputError(f"{name} has no {' and no '.join(_WEIGHTS)}. {advice}.")


def load_tokenizer(name: str) -> Any:
    """As `transformers` reads it, from whichever files the model keeps its pieces in."""
    if not (config := model_file(name, "config.json")):
        raise InputError(
            f"{name} has no tokenizer.json and no config.json. "
            "Save the model and its tokenizer with save_pretrained."
        )
    older = () if model_file(name, "tokenizer.json") else _VOCABULARIES
    files = {
        each: path for each in (*_TOKENIZER_SETTINGS, *older) if (path := model_file(name, each))
    }
    require_library("transformers", f"The tokenizer of {name}")
    if not files.keys().isdisjoint(_SENTENCEPIECE_FILES):
        require_library("sentencepiece", f"The tokenizer of {name}")
    from transformers import AutoTokenizer

    def load(**settings: Any) -> Any:
        return AutoTokenizer.from_pretrained(config.parent, trust_remote_code=False, **settings)

    tokenizer, settings = load(), files.get("tokenizer_config.json")
    if not getattr(tokenizer, "do_lower_case", False):
        return tokenizer
    # BERT's tokenizer lower-cases unless it is told not to, and BioBERT and its kin do not tell it.
    is_told = settings and "do_lower_case" in json.loads(settings.read_bytes())
    pieces = tokenizer.get_vocab()
    is_cased = sum(each.istitle() for each in pieces) > _CASED_SHARE * len(pieces)
    return load(do_lower_case=False) if is_cased and not is_told else tokenizer
