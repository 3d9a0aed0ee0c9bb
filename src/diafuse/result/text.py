"""Cutting text into words and joining it again, in scripts with and without spaces."""

import re
from collections.abc import Iterable
from itertools import pairwise

SECONDS_PER_WORD = 0.4  # at an ordinary pace; for a text whose end is not given
WORD_JOINER = "\u2060"  # invisible; keeps text in SRT from being taken for markup

# Han and kana are written without spaces, and each character counts as a word. Thai, Lao, Khmer and Burmese
# have spaces only between phrases, but a syllable has several characters, so there a phrase counts as one.
_HAN = "\u3040-\u30ff\u3400-\u9fff"
_OPENING = "\u300c\u300e\uff08"
_CLOSING = "\u3001-\u3003\u300d\u300f\uff01\uff09\uff0c\uff1a\uff1b\uff1f.,!?"
_WORD = re.compile(rf"([{_OPENING}]*[{_HAN}][{_CLOSING}]*|[^\s{_HAN}]+)(\s*)")
_UNSPACED = re.compile(rf"[{_HAN}\u3000-\u303f\uff00-\uffef]")
_PHRASED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{2}")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")


def split_words(text: str) -> list[str]:
    """The words of a text, each with its punctuation, and with a space after it if the text has any there."""
    return [word + " " * bool(space) for word, space in _WORD.findall(text)]


def word_starts(text: str) -> list[int]:
    """Where each of `split_words(text)` begins."""
    return [match.start() for match in _WORD.finditer(text)]


def join_texts(texts: Iterable[str]) -> str:
    """Stretches of text as one, with a space between them where the script has spaces."""
    return "".join(text if _UNSPACED.match(text[-1]) else f"{text} " for text in texts if text).rstrip()


def join_words(texts: Iterable[str]) -> str:
    """The same for words or wrapped lines, between which Thai and its neighbours have no space either."""
    parts: list[str] = []
    for last, text in pairwise(["", *filter(None, texts)]):
        spaced = last and not (_UNSPACED.match(last[-1]) or _PHRASED.match(last[-1] + text[0]))
        parts.append(f" {text}" if spaced else text)
    return "".join(parts)


def bare(text: str) -> str:
    """Only the letters and digits, in lower case: what two spellings of the same words share."""
    return "".join(filter(str.isalnum, text)).casefold()


def one_line(text: str) -> str:
    """Text without line breaks, tabs or control characters, which would break most formats."""
    return " ".join((text if text.isprintable() else _UNPRINTABLE.sub(" ", text)).split())
