"""The cache of compiled words never changes a result."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from slf_app.compute.row_cache import RowCache
from slf_app.compute.sums import in_strips, multiply
from slf_app.learners import linear

ENDING = np.full((1, 4), -1, np.float32)
ROW_BYTES = 32


def look_up(cache, keys, made=None):
    def write(positions, tables):
        assert not tables[0].any()
        tables[0][:] = keys[positions, None]
        if made is not None:
            made.extend(keys[positions].tolist())

    (table,), rows = cache.rows(keys := np.array(keys, np.uint64), write)
    assert table[rows, 0].tolist() == keys.tolist()
    assert table[-1].tolist() == [-1] * 4
    return table


def test_a_row_is_made_once_and_the_oldest_outlast_the_bound():
    cache, made = RowCache([ENDING], 10 * ROW_BYTES), []
    for keys in ([1, 2, 3], [3, 2, 4], range(5, 11), [11, 12], [1, 5, 12, 6]):
        assert len(look_up(cache, keys, made)) <= 11
    assert made == [*range(1, 13), 6]


def test_more_keys_than_the_bound_are_served_but_not_kept():
    cache = RowCache([ENDING], 10 * ROW_BYTES)
    look_up(cache, range(1, 50))
    assert len(look_up(cache, [7])) <= 11


def test_a_row_whose_making_failed_is_made_again():
    cache = RowCache([ENDING], 10 * ROW_BYTES)
    with pytest.raises(ZeroDivisionError):
        cache.rows(np.array([5], np.uint64), lambda *_: 1 / 0)
    look_up(cache, [5])


def test_threads_share_a_cache_that_keeps_overflowing():
    cache, rng = RowCache([ENDING], 200 * ROW_BYTES), np.random.default_rng(0)
    batches = [rng.integers(1, 500, rng.integers(1, 150)) for _ in range(1000)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda keys: look_up(cache, keys), batches))


@pytest.mark.parametrize("shape", [(1, 3, 5), (7, 40, 85), (0, 2, 16)])
def test_our_product_is_the_matrix_product(shape):
    rng = np.random.default_rng(0)
    left, right = (rng.random(each, np.float32) for each in (shape[:2], shape[1:]))
    out = np.zeros(shape[::2], np.float32)
    multiply(left, in_strips(right), out)
    np.testing.assert_allclose(out, left @ right, rtol=1e-5)


def test_a_sentence_gets_the_same_tags_whatever_was_tagged_before(model, example, monkeypatch):
    sentences = [each.tokens for each in example.test.sentences[:60]]
    together = model.tag_tokens(sentences)
    assert any(tag != "O" for tags in together for tag in tags)
    assert pickle.loads(pickle.dumps(model)).tag_tokens(sentences) == together
    monkeypatch.setattr(linear, "_KEPT_BYTES", 50_000)
    forgetful = model.with_outside_bias(0)
    with ThreadPoolExecutor(3) as pool:
        alone = pool.map(lambda each: forgetful.tag_tokens([each])[0], sentences[::-1])
        assert list(alone) == together[::-1]
