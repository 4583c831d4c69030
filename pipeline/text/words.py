"""A run of characters between spaces, cut into words and marks, in any script."""

import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import pairwise

import regex

from pipeline.text.site_terms import MARK, STOP_WORD, TERM

# Longer runs of letters are identifiers or encoded data.
MAX_WORD_LENGTH = 40

# These scripts put no spaces between words, so overlapping pairs of letters stand in for words.
_UNSPACED = r"[\p{L}&&[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
_PIECES = regex.compile(
    r"([a-zA-Z]+'(?i:t|m|re|ll|ve|d|s)\b)"
    rf"|((?:{_UNSPACED}\p{{M}}*)+)"
    rf"|([\p{{L}}--{_UNSPACED}][[\p{{L}}\p{{M}}]--{_UNSPACED}]*)"
    r"|(\d+)"
    r"|([:;]-?[()DP]|\.{2,3}|[!?]{2}|[\p{P}\p{S}])",
    regex.VERSION1,
)
_LETTERS = regex.compile(r"\p{L}\p{M}*")
# Soft hyphens and joiners sit inside words without ending them.
_PLAIN = str.maketrans("’\ufffd", "' ", "\u00ad\u200c\u200d\u2060")

Token = tuple[int, str]
"""A kind (TERM, STOP_WORD or MARK) and its text."""


def tokens_of(chunk: str) -> list[Token]:
    """The lower-cased words of a chunk, with marks for its punctuation, digits and capitals."""
    if not chunk.isascii():
        chunk = unicodedata.normalize("NFKC", chunk.translate(_PLAIN))
    elif chunk.isalpha():
        return _word(chunk)
    tokens: list[Token] = []
    for contraction, unspaced, word, number, mark in _PIECES.findall(chunk):
        if word:
            tokens += _word(word)
        elif mark or number:
            tokens.append((MARK, mark or "(numbers)"))
        elif unspaced:
            pairs = [a + b for a, b in pairwise(_LETTERS.findall(unspaced))]
            tokens += [(TERM, pair) for pair in pairs or [unspaced]]
        elif contraction[-1] in "sS" and contraction[:-2].lower() not in _stop_words():
            tokens += _word(contraction[:-2])
        else:
            tokens.append((STOP_WORD, contraction.lower()))
    return tokens


@lru_cache(maxsize=1 << 19)
def stem(word: str) -> str:
    """Porter's stem. His rules strip English endings only, so other words are left alone."""
    return _porter()(word) if word[-1].isascii() else word


def _word(word: str) -> list[Token]:
    if len(word) > MAX_WORD_LENGTH:
        return []
    lower = word.lower()
    tokens = [(STOP_WORD if len(word) == 1 or lower in _stop_words() else TERM, lower)]
    if word != lower:
        tokens.append((MARK, "(all capitals)" if word[1:].isupper() else "(capitalised words)"))
    elif word == "i":
        tokens.append((MARK, "(lower-case i)"))
    return tokens


# Both libraries take a second to import, which a prediction from stored counts should not pay.
@cache
def _stop_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset(ENGLISH_STOP_WORDS)


@cache
def _porter() -> Callable[[str], str]:
    from nltk.stem import PorterStemmer

    stemmer: Callable[[str], str] = PorterStemmer().stem
    return stemmer
