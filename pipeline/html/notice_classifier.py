"""How much a short text sounds like each kind of notice, in any of about thirty languages.

A linear model, fitted by `scripts/train_notices.py`. What the word table knows of each word is
folded into that word's weights, so a crawler loads neither the table nor a stemmer.
"""

from functools import cache, lru_cache
from itertools import pairwise
from math import sqrt
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from sitecensus.pipeline.features.words import chunks_of, words_of
from sitecensus.pipeline.status import Status

WEIGHTS_FILE = Path(__file__).with_name("notice_weights.npz")
KINDS = (
    Status.OK,
    Status.AGE_GATE,
    Status.BOT_WALL,
    Status.CONSENT_WALL,
    Status.FORBIDDEN,
    Status.NEEDS_JAVASCRIPT,
    Status.NOT_FOUND,
    Status.PARKED,
    Status.UNAVAILABLE,
)
"""The columns of weights: first notice or not, then which one."""
_PIECE_LENGTH = 5


class Guess(NamedTuple):
    kind: Status
    """The likeliest kind of notice."""
    log_odds: float
    """That the text is a notice of any kind."""


def classify(text: str) -> Guess:
    words = split_words(text)
    keys, weights, scale, intercepts = _model()
    # In order, they are found sooner.
    features = np.sort(np.fromiter(features_of(words), np.uint32))
    rows = keys.searchsorted(features) % len(keys)
    sums = weights.take(rows[keys[rows] == features], axis=0).sum(axis=0)
    scores = sums * scale / norm_of(words) + intercepts
    return Guess(KINDS[1 + scores[1:].argmax()], scores[0])


def split_words(text: str) -> list[str]:
    return [word for chunk in chunks_of(text) for word in words_of(chunk)]


def features_of(words: list[str]) -> set[int]:
    """The keys of the words, of their pieces, which survive inflection, and of their pairs."""
    features = {key_of(f"{first} {second}") for first, second in pairwise(words)}
    return features.union(*map(_word_features, words))


def norm_of(words: list[str]) -> float:
    return sqrt(len(set(words)) + 1)


def key_of(feature: str) -> int:
    return crc32(feature.encode())


@lru_cache(maxsize=1 << 14)
def _word_features(word: str) -> tuple[int, ...]:
    marked = f"<{word}>"
    pieces = [marked[at : at + _PIECE_LENGTH] for at in range(len(marked) - _PIECE_LENGTH + 1)]
    # A syllable of Korean or a Han character says as much as a piece of a longer word.
    if word[0] >= "\u3400":
        pieces += [*word, word[:2]]
    return key_of(word), *(key_of(f"#{piece}") for piece in pieces)


@cache
def _model() -> tuple[NDArray[np.uint32], NDArray[np.int8], float, NDArray[np.float64]]:
    with np.load(WEIGHTS_FILE) as arrays:
        return arrays["keys"], arrays["weights"], float(arrays["scale"]), arrays["intercepts"]
