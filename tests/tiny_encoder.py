"""A random encoder, small enough to fine-tune in a second."""

import re
import string
from collections import Counter

import pytest
from making import SAMPLE

from slf_app.compute.threads import using_threads

WINDOW = 24


def save_tiny_encoder(folder, **saving):
    import torch
    import transformers

    words = Counter(re.findall(r"^\w\w+", (SAMPLE / "train.conll").read_text(), re.MULTILINE))
    letters = string.ascii_letters + string.digits + string.punctuation
    pieces = [
        *("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"),
        *letters,
        *(f"##{letter}" for letter in letters),
        *words,
    ]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    transformers.BertTokenizer(vocabulary, do_lower_case=False).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=32,
        max_position_embeddings=WINDOW + 2,
    )
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder, **saving)
    return str(folder)


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """Torch's threads wait for each other by spinning, which takes minutes on a busy machine."""
    with using_threads(1):
        yield
