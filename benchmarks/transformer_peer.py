"""Hugging Face's recipe for token classification: every weight is trained, a word is labelled at
its first piece, and each word gets its likeliest tag."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import transformers

from benchmarks.peers import gold_tags
from slf_app.documents.corpus import Corpus
from slf_app.learners.transformer.network import has_bfloat16, using_our_threads

RATES = (5e-5, 1e-4)
_EPOCHS, _BATCH, _WARM_UP_SHARE = 6, 8, 0.1  # its usual 3 epochs are too few for 500 sentences
_TAGGING_BATCH = 32
_UNLABELLED = -100
_DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class Peer(NamedTuple):
    tokenizer: Any
    model: Any
    tags: list[str]

    def _cut(self, sentences: Sequence[Sequence[str]]) -> tuple[Any, list[dict[int, int]]]:
        """The model's input, and for each sentence where its words have their first pieces."""
        cut = self.tokenizer(
            list(map(list, sentences)),
            is_split_into_words=True,
            truncation=True,
            padding=True,
            return_tensors="pt",
        )
        words = (reversed([*enumerate(cut.word_ids(row))]) for row in range(len(sentences)))
        firsts = [{word: at for at, word in each if word is not None} for each in words]
        return cut.to(_DEVICE), firsts

    def loss(self, examples: Sequence[tuple[Sequence[str], list[str]]]) -> torch.Tensor:
        cut, firsts = self._cut([tokens for tokens, _ in examples])
        labels = torch.full_like(cut.input_ids, _UNLABELLED)
        for row, (_, tags) in enumerate(examples):
            for word, at in firsts[row].items():
                labels[row, at] = self.tags.index(tags[word])
        with torch.autocast(_DEVICE, torch.bfloat16, has_bfloat16()):
            return self.model(**cut, labels=labels).loss

    @torch.inference_mode()
    @using_our_threads()
    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        """In batches of like length, which is its fastest form."""
        tagged = [["O"] * len(each) for each in sentences]
        order = sorted(range(len(sentences)), key=lambda each: len(sentences[each]))
        for start in range(0, len(order), _TAGGING_BATCH):
            some = order[start : start + _TAGGING_BATCH]
            cut, firsts = self._cut([sentences[each] for each in some])
            best = self.model(**cut).logits.argmax(2).tolist()
            for row, sentence in enumerate(some):
                for word, at in firsts[row].items():
                    tagged[sentence][word] = self.tags[best[row][at]]
        return tagged


@using_our_threads()
def train(corpus: Corpus, encoder: str, rate: float, seed: int) -> Peer:
    torch.manual_seed(seed)
    tags = ["O", *(f"{role}-{label}" for label in corpus.labels for role in "BI")]
    model = transformers.AutoModelForTokenClassification.from_pretrained(
        encoder, num_labels=len(tags), use_kernels=False
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder, add_prefix_space=True)
    peer = Peer(tokenizer, model.to(_DEVICE).train(), tags)
    examples = list(zip((each.tokens for each in corpus.sentences), gold_tags(corpus), strict=True))
    batches = torch.utils.data.DataLoader(examples, _BATCH, shuffle=True, collate_fn=list)
    optimiser = torch.optim.AdamW(model.parameters(), rate, fused=True)
    steps = _EPOCHS * len(batches)
    schedule = transformers.get_linear_schedule_with_warmup(
        optimiser, _WARM_UP_SHARE * steps, steps
    )
    for _ in range(_EPOCHS):
        for batch in batches:
            peer.loss(batch).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
    model.eval().to(torch.bfloat16 if has_bfloat16() else torch.float32)
    return peer
