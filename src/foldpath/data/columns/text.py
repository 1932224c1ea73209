"""Free text: telling it from names and codes, and turning it into hashes of its words."""

__lazy_modules__ = ["foldpath.solvers.encoding.text", "sklearn.feature_extraction.text"]

import re
import zlib
from collections import Counter
from collections.abc import Callable
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.feature_extraction.text import CountVectorizer

from foldpath.arrays import Array
from foldpath.data.columns.cells import sample
from foldpath.data.columns.names import words_of
from foldpath.solvers.encoding.text import HASHES, pack

MOST_WORDS = 1_000
_FEWEST_WORDS = 16
_MOST_WORDS_IN_COLUMN = 2**26
_LONGEST_WORD = 40
_PROBED_TEXTS = 300
_PHRASE, _SENTENCE = 2.5, 7
"""The mean numbers of words from which labels may be prose, and from which they must be."""

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""Thai, Lao, Japanese and Chinese put no spaces between words, so each character counts as one."""
_WORD = rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+"
_WRITTEN_WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|[^\s{_UNSPACED}]+")
_LETTERS = re.compile(r"\W*([^\W\d_]+)[^\d@/]*")


def is_prose(name: str, labels: pa.Array) -> bool:
    """Whether distinct labels are phrases that share their words, and not names or addresses.

    Those are short, and written in capitals or with numbers.
    """
    probe = pc.utf8_slice_codeunits(sample(labels, _PROBED_TEXTS), 0, 1_000).tolist()
    texts = [
        [found[1] for each in _WRITTEN_WORD.findall(text) if (found := _LETTERS.fullmatch(each))]
        for text in probe
    ]
    words = [word for text in texts for word in text]
    if len(words) < _PHRASE * len(texts):
        return False
    rows_with = Counter(word for text in texts for word in {each.lower() for each in text})
    if sum(rows_with[word.lower()] > 1 for word in words) < len(words) / 5:
        return False
    if len(words) >= _SENTENCE * len(texts):
        return True
    capitals = sum(word[0].isupper() for word in words)
    numbered = sum(text[:1].isdigit() for text in probe)
    return 2 * capitals < len(words) and 2 * numbered < len(texts) and "name" not in words_of(name)


def words_to_keep(labels: pa.Array, n_rows: int) -> int:
    """How many words of each text are read. It is even, and leaves room for longer texts."""
    lengths = pc.utf8_length(labels).to_numpy()
    longest = labels.take(np.argsort(lengths)[-_PROBED_TEXTS:])
    needed = max(map(len, _split(longest, MOST_WORDS))) * 3 // 2
    count = max(_FEWEST_WORDS, min(needed, MOST_WORDS, _MOST_WORDS_IN_COLUMN // n_rows))
    return count + count % 2


def text_cells(labels: pa.Array, codes: Array, n_words: int) -> Array:
    """Each row's first `n_words` words, in half as many cells. A code of NaN is an empty text."""
    hash_of = cache(lambda word: 1 + zlib.crc32(word.encode()) % (HASHES - 1))
    hashes = np.zeros((len(labels) + 1, n_words), dtype=np.int32)
    for start in range(0, len(labels), 4096):
        for at, words in enumerate(_split(labels[start : start + 4096], n_words), start):
            hashes[at, : len(words)] = list(map(hash_of, words))
    return pack(hashes)[np.nan_to_num(codes, nan=-1).astype(np.intp)]


def _split(texts: pa.Array, n_words: int) -> list[list[str]]:
    starts = pc.utf8_slice_codeunits(texts, 0, n_words * _LONGEST_WORD)
    return [words[:n_words] for words in map(_analyser(), starts.tolist())]


@cache
def _analyser() -> Callable[[str], list[str]]:
    return CountVectorizer(token_pattern=_WORD).build_analyzer()
