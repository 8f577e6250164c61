"""Cutting text into sentences, words and search terms."""

import re
import unicodedata
from functools import lru_cache

import regex
import Stemmer

_STOP_WORDS = """
    a about above after again against all also am an and any are as at be because been before being below
    between both but by can could did do does doing down during each few for from further had has have having
    he her here hers him his how i if in into is it its itself many me more most much my no nor not of off on
    once only or other our out over own s she should so some such t than that the their them then there these
    they this those through to too under until up very was we were what when where which while who whom whose
    why will with would you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
ABBREVIATIONS = "Mr|Mrs|Ms|Dr|Prof|St|Mt|Ft|Jr|Sr|Gen|Col|Lt|Capt|Rev|No|vs|c|ca|b|d|e\\.g|i\\.e"

_SENTENCE_END = regex.compile(
    rf"""(?<=[.!?]["'”’)]?) (?<!\b(?:\p{{Lu}}|{ABBREVIATIONS})\.) \s++ (?![\p{{Ll}}])  |  (?<=[。！？])  |  \n""",
    regex.VERBOSE,
)
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese put no space between words
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")
_ACCENT = regex.compile(r"\p{M}+")
_STEMMER = Stemmer.Stemmer("english", 0)


def sentences(text: str) -> list[str]:
    """The sentences and lines of a text. Initials, "St. Louis" and "3.5" end none."""
    return [sentence for piece in _SENTENCE_END.split(text) if (sentence := piece.strip())]


def words(text: str) -> list[str]:
    """The words of a text, without case, accents or punctuation."""
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return _WORD.findall(text.casefold())


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    """What "directed" and "directing" have in common."""
    return _STEMMER.stemWord(word)


def terms(text: str) -> list[str]:
    """The words worth searching for, stemmed."""
    return [stem(word) for word in words(text) if word not in STOP_WORDS]


def normalise_name(name: str) -> str:
    """One spelling for a name: "The Île-de-Bréhat" becomes "ile de brehat"."""
    return " ".join(words(name)).removeprefix("the ")


def well_formed(text: str) -> str:
    """The text without lone surrogates, which broken PDFs leave behind and tokenizers refuse."""
    return text.encode("utf-8", "replace").decode()
