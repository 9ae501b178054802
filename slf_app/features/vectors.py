"""Word vectors from raw text: counts of neighbouring words, scaled as in CCA (Stratos et al. 2015)
and reduced by an SVD. Rare and unseen words lean on the words that are spelled like them."""

from functools import partial, reduce
from operator import add

import numpy as np
from scipy import sparse

from slf_app import progress
from slf_app.compute.keys import KeyIndex, distinct
from slf_app.compute.ragged import positions_of, row_numbers
from slf_app.features.embedding import Embedding, gram_keys, to_bytes
from slf_app.features.instances import starts_with_capital
from slf_app.features.vocabulary import Vocabulary
from slf_app.raw.text import RawText
from slf_app.tokens.batch import Batch, Spans

DIMENSIONS = 128
_OFFSETS = (-2, -1, 1, 2)
_CONTEXT_WORDS = 5000  # rarer neighbours count only as capitalised or not
_CONTEXTS = _CONTEXT_WORDS + 3
_MOST_GRAMS = 60_000
_GRAM_PRIOR = 5  # in words: an n-gram that few words have says little
_SPELLING_WEIGHT = 8  # in occurrences: a word seen this often is half context and half spelling


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


def _neighbour_counts(vocabulary: Vocabulary, batch: Batch) -> sparse.csr_matrix:
    types, ids = batch.words.types, batch.words.ids
    rows = vocabulary.rows_of(types)
    contexts = np.where(
        (rows >= 0) & (rows < _CONTEXT_WORDS), rows, _CONTEXT_WORDS + starts_with_capital(types)
    )
    sentences, known = row_numbers(batch.bounds), rows.take(ids) >= 0
    words, contexts = rows.take(ids)[known], contexts.astype(np.int32).take(ids)
    blocks = []
    for offset in _OFFSETS:
        near = np.where(
            np.roll(sentences, -offset) == sentences, np.roll(contexts, -offset), _CONTEXTS - 1
        )
        ones = np.ones(len(words), np.float32)
        blocks.append(sparse.csr_matrix((ones, (words, near[known])), (len(vocabulary), _CONTEXTS)))
    return sparse.hstack(blocks, "csr")


def _from_contexts(raw: RawText, vocabulary: Vocabulary) -> np.ndarray:
    from sklearn.utils.extmath import randomized_svd

    counts = raw.map(partial(_neighbour_counts, vocabulary), "Counting contexts", False)
    matrix = reduce(add, counts).sqrt()
    by_word, by_context = (np.asarray(matrix.sum(axis)).ravel() for axis in (1, 0))
    matrix.data /= np.sqrt(
        by_word.repeat(np.diff(matrix.indptr)) * (by_context**0.75)[matrix.indices]
    )
    progress.report("Learning word vectors")
    left, sizes, _ = randomized_svd(
        matrix, min(DIMENSIONS, len(vocabulary)), n_iter=2, random_state=0
    )
    vectors = unit(left * np.sqrt(sizes))
    return unit(vectors - vectors.mean(axis=0))


def _learn(raw: RawText, vocabulary: Vocabulary) -> Embedding:
    vectors = _from_contexts(raw, vocabulary)
    keys, bounds = gram_keys(vocabulary.chars, vocabulary.bounds)
    firsts, numbers = distinct(keys)
    grams = keys[firsts[np.argsort(-np.bincount(numbers), kind="stable")[:_MOST_GRAMS]]]
    columns = KeyIndex(grams).find(keys)
    has_gram = sparse.csr_matrix(
        ((columns >= 0).astype(np.float32), columns.clip(0), bounds), (len(vectors), len(grams))
    )
    gram_vectors = has_gram.T @ vectors / (np.asarray(has_gram.sum(axis=0)).T + _GRAM_PRIOR)
    trust = (vocabulary.counts / (vocabulary.counts + _SPELLING_WEIGHT)).astype(np.float32)[:, None]
    blended = unit(trust * vectors + (1 - trust) * unit(has_gram @ gram_vectors))
    return Embedding(
        name="word vector",
        cut="n-grams",
        keys=np.concatenate([vocabulary.keys, grams]),
        vectors=np.concatenate([to_bytes(blended), to_bytes(gram_vectors)]),
    )


def word_vectors(raw: RawText, vocabulary: Vocabulary) -> Embedding:
    return raw.cached(Embedding, f"vectors {len(vocabulary)}", partial(_learn, raw, vocabulary))


SLOTS = ("all words", "first word", "last word", "word before", "word after")


def type_vectors(embedding: Embedding, batch: Batch) -> np.ndarray:
    """Of length 1, with a last row of zeros for what lies past a sentence's edge."""
    return np.pad(unit(embedding.look_up(batch.words.types)), [(0, 1), (0, 0)])


def slots_of(batch: Batch, spans: Spans) -> list[sparse.csr_matrix]:
    """For each of SLOTS, the matrix that takes `type_vectors` to the spans' vectors."""
    ids, edge, everyone = batch.words.ids, len(batch.words.types), np.arange(len(spans))
    is_edge = np.zeros(batch.token_count + 1, bool)
    is_edge[batch.bounds] = True

    def means(owners: np.ndarray, types: np.ndarray) -> sparse.csr_matrix:
        weights = (1 / np.bincount(owners)[owners]).astype(np.float32)
        return sparse.csr_matrix((weights, (owners, types)), (len(spans), edge + 1))

    lengths, after = spans.ends - spans.starts, ids.take(spans.ends, mode="clip")
    return [
        means(everyone.repeat(lengths), ids[positions_of(spans.starts, spans.ends)]),
        means(everyone, ids[spans.starts]),
        means(everyone, ids[spans.ends - 1]),
        means(everyone, np.where(is_edge[spans.starts], edge, ids[spans.starts - 1])),
        means(everyone, np.where(is_edge[spans.ends], edge, after)),
    ]
