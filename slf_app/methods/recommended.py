"""The default recipe. Each round adds one kind of knowledge, and the best round is kept, so raw
text that does not help does no harm. docs/benchmarks.md shows what each ingredient adds."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from slf_app.features.capitals import capital_rates
from slf_app.features.embedding import Embedding
from slf_app.features.features import Features
from slf_app.features.lexicon import Lexicon
from slf_app.features.pretrained import pretrained_pieces
from slf_app.features.slf_table import KINDS, Table, Tally
from slf_app.features.vectors import word_vectors
from slf_app.features.vocabulary import vocabulary_of
from slf_app.learners.mentions import MentionWeights
from slf_app.learners.tagger import SequenceTagger
from slf_app.methods.job import Job, Round
from slf_app.methods.pseudo_labels import filled_in, fit_with, up_to
from slf_app.methods.slf import count_predictions, tally_shapes
from slf_app.options.base import OptionSet
from slf_app.options.methods import RecommendedOptions, VocabularyOptions
from slf_app.tokens.batch import Labelled
from slf_app.tokens.gaps import sentence_gaps
from slf_app.tokens.recombining import with_spans_swapped
from slf_app.tokens.words import Words

LABELS_ONLY, PRETRAINED, VECTORS, SLF = "labels only", "pretrained pieces", "word vectors", "SLF"
PUBLISHED, RAW_SPANS = "labels and published vectors", "spans of raw documents"
VECTOR_TOKENS = 20_000_000  # with more text, evenly spread parts of it: that bounds the memory
_SAMPLE_TOKENS = 2_000_000
VECTOR_WORDS, _FEWEST_WORDS = 100_000, 50
_BOLDNESS = 0.35
_SLF_ATTRIBUTES = ("suffix3", "suffix4", "prefix4")
_MOST_LABELS_FOR_BOUNDARIES = 12

ENOUGH_TOKENS = 80_000
MOST_COPIES = 3
_POOL_TOKENS, _RAW_TOKENS = 500_000, 40_000


class Recipe:
    """What the labels alone settle: a job with more sentences, and the last touches to a tagger."""

    def __init__(self, job: Job) -> None:
        labelled, finds_spans = job.labelled, job.tag_set.task == "spans"
        self._labels_are_few = finds_spans and labelled.batch.token_count <= ENOUGH_TOKENS
        self._mentions = (
            MentionWeights.of(labelled, len(job.tag_set.labels)) if finds_spans else None
        )
        self.few_documents = self._labels_are_few and job.features.layout
        in_spans = (labelled.spans.ends - labelled.spans.starts).sum()
        self.has_prose = bool(2 * in_spans < labelled.batch.token_count)
        self.job = with_swapped_copies(job) if self._labels_are_few else job

    def finish(self, tagger: SequenceTagger) -> SequenceTagger:
        return (bolder(tagger) if self._labels_are_few else tagger).but(mentions=self._mentions)


def fit_once(job: Job, options: VocabularyOptions) -> SequenceTagger:
    """The round of word vectors alone, for someone who is waiting for it."""
    recipe = Recipe(job)
    return recipe.finish(with_word_vectors(recipe.job, options, not recipe.few_documents).fit())


def run(job: Job, options: RecommendedOptions) -> Iterator[Round]:
    recipe = Recipe(job)
    job, finish, few_documents = recipe.job, recipe.finish, recipe.few_documents
    title = PUBLISHED if job.features.embeddings else LABELS_ONLY
    yield Round(finish(job.fit()), title, preparatory=True)
    if options.pretrained:
        job = with_pretrained(job, options.pretrained)
        yield Round(finish(job.fit()), PRETRAINED, without_raw_text=True, preparatory=True)
    if (richer := with_word_vectors(job, options, topic=not few_documents)) is job:
        return
    job, tagger = richer, finish(richer.fit())
    yield Round(tagger, VECTORS, preparatory=True)
    plain = tagger
    shapes = tally_shapes(job, job.counted_text, options, _SLF_ATTRIBUTES)

    def recount(counting: SequenceTagger) -> tuple[Features, Table]:
        table = count_predictions(job, counting.but(mentions=None), job.counted_text, shapes)
        lexicons = (_slf_lexicon(job, each, options.smoothing) for each in table.tallies)
        return job.features.plus(*lexicons), table

    swaps_raw_spans = few_documents and recipe.has_prose
    for _ in range(options.rounds_or(1)):
        features, table = recount(tagger)
        tagger = finish(job.fit(features))
        yield Round(tagger, SLF, table, preparatory=swaps_raw_spans, recount=recount)
    if swaps_raw_spans and (fitted := fit_with_raw_spans(job, options, plain)):
        yield Round(finish(fitted), RAW_SPANS)


def bolder(tagger: SequenceTagger) -> SequenceTagger:
    """A tagger with few labels misses more spans than it invents, so outside gets a handicap."""
    transitions = tagger.transitions.copy()
    transitions[:, 0] -= _BOLDNESS
    return tagger.but(transitions=transitions)


def with_word_vectors(job: Job, options: VocabularyOptions, topic: bool = True) -> Job:
    """The same job if there is too little raw text. Among a few documents a sentence's topic mostly
    tells which one it is from, so there it is left out."""
    text = job.raw.spread(VECTOR_TOKENS)
    if not text.shards:
        return job
    vocabulary = vocabulary_of(
        text, "word", options.min_count, min(options.max_words, VECTOR_WORDS)
    )
    if len(vocabulary) < _FEWEST_WORDS:
        return job
    embeddings = (*job.features.embeddings, word_vectors(text, vocabulary))
    return replace(
        job,
        features=job.features.but(embeddings=embeddings, topic=topic).plus(
            capital_rates(text, vocabulary)
        ),
    )


def with_pretrained(job: Job, name: str) -> Job:
    text = job.raw.spread(_SAMPLE_TOKENS) if job.raw.shards else job.raw.only(job.labelled.batch)

    def fetch() -> Embedding:
        return pretrained_pieces(
            name, Words.joined([shard.load().words.types for shard in text.shards])
        )

    embeddings = (*job.features.embeddings, text.once(f"pieces {name}", fetch))
    return replace(job, features=job.features.but(embeddings=embeddings))


def _slf_lexicon(job: Job, tally: Tally, smoothing: float) -> Lexicon:
    has_boundaries = (
        job.tag_set.task == "spans" and len(job.tag_set.labels) <= _MOST_LABELS_FOR_BOUNDARIES
    )
    kinds = tally.layout.kinds if has_boundaries else KINDS[:1]
    return tally.rooted_lexicon(kinds, smoothing)


def _sentences_with_spans(labelled: Labelled) -> Labelled:
    return labelled.select(np.unique(labelled.batch.sentence_of(labelled.spans.starts)))


def with_swapped_copies(job: Job) -> Job:
    """With plenty of labels this gains nothing, so the copies thin out as the corpus grows."""
    labelled = job.labelled
    if labelled.batch.token_count <= ENOUGH_TOKENS and labelled.lacks_labels().any():
        # Guessed spans are swapped too. The originals stay open, so a later fit can differ.
        labelled = filled_in(labelled, bolder(_with_copies_of(labelled, job).fit()))
    return _with_copies_of(labelled, job)


def _with_copies_of(labelled: Labelled, job: Job) -> Job:
    rng = job.rng()
    if job.features.layout and len(labelled.spans):  # documents are mostly prose without spans
        labelled = _sentences_with_spans(labelled)
    count = min(MOST_COPIES, ENOUGH_TOKENS // labelled.batch.token_count)
    copies = [with_spans_swapped(labelled, rng) for _ in range(count)]
    if job.features.layout and copies:  # tokens that come already cut have no layout to lean on
        batch = copies[0].batch
        copies[0] = replace(copies[0], batch=replace(batch, gaps=sentence_gaps(batch.bounds)))
    return replace(job, labelled=Labelled.joined([job.labelled, *copies]))


def fit_with_raw_spans(
    job: Job, options: VocabularyOptions, tagger: SequenceTagger
) -> SequenceTagger | None:
    """A form gives its spans away, and prose does not. Swapping the spans found in raw documents
    puts the names that forms revealed into prose. None if the tagger finds no spans."""
    pool, rng = job.raw.prepare(job.raw.first(_POOL_TOKENS).shards[0].load()), job.rng()
    if not len(spans := tagger.find(pool)):
        return None
    found = _sentences_with_spans(Labelled(pool, spans))
    drawn = up_to(_RAW_TOKENS, rng.permutation(len(found.batch)), found.batch.lengths)
    silver = with_spans_swapped(found.select(drawn), rng)
    return fit_with(job, options, silver)


def labels_only(job: Job, options: OptionSet) -> Iterator[Round]:
    """The baseline."""
    yield Round(job.fit())
