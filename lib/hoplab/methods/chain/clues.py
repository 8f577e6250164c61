"""A question, taken apart into clues. Good evidence covers all of them, each passage adding some.

A clue is a word of the question, a name in it, or being *about* such a name.
"""

from itertools import compress

import numpy as np

from hoplab.corpus.text import STOP_WORDS, stem
from hoplab.index.core import Index
from hoplab.index.flat import dot_rows, top
from hoplab.index.lexical import lexicon, rarity, relative_rarity
from hoplab.index.links import Links, links
from hoplab.index.mentions import LONGEST_NAME, OPENING, WHOLE, Mention, cased_words, mentions
from hoplab.index.tables import Lists

KINDS = ("name words", "plain words", "rare words", "names", "nested names", "subjects", "sole subjects")
NAME_WORDS, PLAIN_WORDS, SUBJECTS = map(KINDS.index, ("name words", "plain words", "subjects"))
ROUGH_WORTH = np.array([5, 5, 0.3, 0.5, 0.2, 1.5, 0], np.float32)  # of each kind, for shortlisting only
ABOUT = np.array([0, 0, 0.8, 1], np.float32)  # how surely a passage is about a name, by its role

FLAT_LIMIT = 200_000  # passages; in a larger corpus the nearest are found through the DAG
MOST_CLUES = 32  # words, and as many names
MOST_HOLDERS = 150_000  # in all; the commonest clues are dropped first


class Clues:
    """All that is computed once for a question."""

    def __init__(self, index: Index, question: str, vector: np.ndarray | None = None) -> None:
        self.index, self.question, self.links = index, question, links(index)
        self._vector = index.encode_query(question) if vector is None else vector  # the only use of a model
        plain, capital = cased_words(question)
        named, capital = _names_in(plain, capital, self.links)
        self.length = sum(word not in STOP_WORDS for word in plain)
        self._choose_clues(plain, capital, named)
        matching = self._find_holders()
        nearest = self._compare_vectors()
        self.pool = np.union1d(nearest, matching)  # the passages that the question alone points to

    def _choose_clues(self, plain: list[str], capital: list[bool], named: dict[int, int]) -> None:
        """Set the clues' `words`, `terms` and `names`, and `worth`: what each clue adds to each kind."""
        lexical, links = lexicon(self.index), self.links
        content = {stem(w): (w, c) for w, c in zip(plain, capital, strict=True) if w not in STOP_WORDS}
        terms, spelled = lexical.vocabulary.find(content), list(content.values())
        kept = np.flatnonzero(terms >= 0)
        kept = kept[_rarest(lexical.by_term, terms[kept])]
        self.terms, self.words = terms[kept], [spelled[i][0] for i in kept]
        self.asked = np.array(sorted(named), np.intp)
        self.names = self.asked[_rarest(links.by_name, self.asked)]

        rare = relative_rarity(lexical.by_term.sizes(self.terms), len(self.index))
        in_name = np.array([spelled[i][1] for i in kept], bool)
        share = rare / max(rare.sum(), 1e-9)
        whole = np.array([named[name] == WHOLE for name in self.names.tolist()], bool)
        name, about = links.rarity[self.names], links.about[self.names]
        subject = name * whole * (about > 0)

        words, names = len(self.terms), len(self.names)
        self.worth = np.zeros((words + 2 * names, len(KINDS)), np.float32)
        self.worth[:words, :3].T[:] = share * in_name, share * ~in_name, rare**2 * ~in_name
        self.worth[words : words + names, 3:5].T[:] = name * whole, name * ~whole
        self.worth[words + names :, 5:].T[:] = subject, subject / np.maximum(about, 1)

    def _find_holders(self) -> np.ndarray:
        """Tabulate how strongly each passage holds each clue, and return the passages that hold most."""
        lexical, links = lexicon(self.index), self.links
        word, at = lexical.by_term.locate(self.terms)
        name, there = links.by_name.locate(self.names)
        rows = np.concatenate([lexical.by_term.items[at], links.by_name.items[there]], dtype=np.intp)

        # Only passages with some clue get a line of the table. All others share line 0, which stays empty.
        self._line = np.zeros(len(self.index), np.int32)
        self._line[rows] = order = np.arange(len(rows), dtype=np.int32)
        holders = rows[self._line[rows] == order]
        self._line[holders] = order[: len(holders)] + 1
        lines = self._line[rows]
        by_word, by_name = lines[: len(at)], lines[len(at) :]

        bm25, roles = lexical.weights[at], links.holder_roles[there]
        self._table = np.zeros((len(holders) + 1, len(self.worth)), np.float32)
        self._table[by_word, word] = (
            bm25 * (2 / rarity(lexical.by_term.sizes(self.terms), len(self.index)))[word]
        )
        self._table[by_name, len(self.terms) + name] = 1
        self._table[by_name, len(self.terms) + len(self.names) + name] = ABOUT[roles]
        best = holders[top(np.bincount(by_word, bm25, len(self._table))[1:], 150)]
        return np.concatenate([best, rows[len(at) :][roles >= OPENING][:100]])

    def _compare_vectors(self) -> np.ndarray:
        """Set the scale of `closeness`, and return the nearest passages."""
        index, stride = self.index, max(1, len(self.index) // 500)
        if len(index) <= FLAT_LIMIT:
            self._cosines: np.ndarray | None = index.vectors @ self._vector
            nearest, typical = top(self._cosines, 50), self._cosines[::stride]
        else:
            from hoplab.index import dag

            self._cosines = None
            nearest, typical = dag.nearest(index, self._vector, 50)[0], index.vectors[::stride] @ self._vector
        self._spread, self._best = max(float(typical.std()), 1e-3), 0.0
        self._best, tenth = self.closeness(nearest[[0, min(10, len(nearest) - 1)]])
        self.tenth = tenth - self._best  # the closeness that it takes to be among the ten nearest
        return nearest

    def holds(self, rows: np.ndarray) -> np.ndarray:
        """For each of these passages and each clue: 0 if the passage lacks it, and about 1 if it has it."""
        return self._table.take(self._line[rows], axis=0)

    def closeness(self, rows: np.ndarray) -> np.ndarray:
        """Cosines with the question, in standard deviations below the best: a scale that suits any encoder."""
        known = self._cosines
        cosines = dot_rows(self.index.vectors, rows, self._vector) if known is None else known[rows]
        return cosines / self._spread - self._best


def _names_in(plain: list[str], capital: list[bool], links: Links) -> tuple[dict[int, int], list[bool]]:
    """The corpus's names in a question, each with its role, and which of the words belong to names."""
    cased = any(capital[1:])
    can_begin = [
        upper or word not in STOP_WORDS or not cased for word, upper in zip(plain, capital, strict=True)
    ]
    spans = [
        " ".join(plain[start:end])
        for start in compress(range(len(plain)), can_begin)
        for end in range(start + 1, min(start + LONGEST_NAME, len(plain)) + 1)
    ]
    known = {span: n for span, n in zip(spans, links.vocabulary.find(spans).tolist(), strict=True) if n >= 0}
    found = list(mentions(plain, can_begin, known, set(spans)))
    if not cased:  # typed in lower case: rare names are taken as if they had their capitals
        rare = [m for m in found if links.rarity[known[m.name]] > 0.6]
        capital = [any(m.start <= i < m.end for m in rare) for i in range(len(plain))]

    def is_name(m: Mention) -> bool:
        return any(capital[m.start : m.end]) or sum(w not in STOP_WORDS for w in plain[m.start : m.end]) > 1

    return {known[m.name]: m.role for m in sorted(filter(is_name, found), key=lambda m: m.role)}, capital


def _rarest(holders: Lists, clues: np.ndarray) -> np.ndarray:
    """The positions of the clues worth keeping, in order. The limits bound the work on any corpus."""
    sizes = holders.sizes(clues)
    order = sizes.argsort(kind="stable")[:MOST_CLUES]
    return np.sort(order[sizes[order].cumsum() <= MOST_HOLDERS])
