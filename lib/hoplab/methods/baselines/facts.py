"""A corpus's facts as parts of the index: their texts, their sources, their entities and their vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from hoplab.corpus.strings import Strings
from hoplab.corpus.text import well_formed, words
from hoplab.corpus.trace import Hit
from hoplab.index.core import Index
from hoplab.index.mentions import LONGEST_NAME
from hoplab.index.tables import Lists, Part, Vocabulary, number_lists
from hoplab.methods.baselines.base import ask_each, chat_model
from hoplab.methods.baselines.extraction import FORMS, co_occurrences
from hoplab.progress import progress


def pack_strings(name: str, texts: list[str]) -> Part:
    packed = Strings.pack(map(well_formed, texts))
    return {f"{name}_data": packed.data, f"{name}_starts": packed.starts}


def read_strings(part: Part, name: str) -> Strings:
    return Strings(part[f"{name}_data"], part[f"{name}_starts"])


def as_matrix(lists: Lists, width: int) -> sparse.csr_array:
    """A row for each list, with a 1 for each of its items."""
    ones = np.ones(len(lists.items), np.float32)
    return sparse.csr_array((ones, np.array(lists.items), np.array(lists.starts)), (len(lists), width))


class Facts:
    """Facts are numbered in the order of their passages. Get them with `facts_of`."""

    def __init__(self, index: Index, form: str) -> None:
        self.index, self.form = index, form
        self.chat = chat_model(index.profile) if form in FORMS else None
        self._key = {"form": form, "by": self.chat.identity if self.chat else index.profile.entities}
        part = self.part("facts", self._extract)
        self.texts, self.relations = read_strings(part, "text"), read_strings(part, "relation")
        self.rows = part["rows"]  # each fact's passage
        self.vocabulary = Vocabulary.read(part)
        self.names, self.about = Lists.read(part, "fact"), Lists.read(part, "entity")  # each other's inverse
        self.holders = Lists.read(part, "holder")  # the passages that name each entity

    def part(self, name: str, builder: Callable[[], Part], **settings: Any) -> Part:
        """A part of the index that is made from these facts."""
        return self.index.part(name, self._key | settings, builder)

    def _extract(self) -> Part:
        passages, task = self.index.passages, "Extracting facts"
        if self.chat:
            found = ask_each(task, partial(FORMS[self.form], self.chat), passages)
        else:
            found = [co_occurrences(self.index.extractor, passage) for passage in progress(task, passages)]
        facts = [fact for some in found for fact in some]
        rows = np.arange(len(passages), dtype=np.int32).repeat([len(some) for some in found])
        vocabulary, names = number_lists(fact.names for fact in facts)
        pairs = np.unique(names.items * np.int64(len(passages)) + rows[names.owners()])
        return {
            "rows": rows,
            **pack_strings("text", [fact.text for fact in facts]),
            **pack_strings("relation", [fact.relation for fact in facts]),
            **vocabulary.arrays(),
            **names.arrays("fact"),
            **names.invert(len(vocabulary)).arrays("entity"),
            **Lists.group(*np.divmod(pairs, len(passages)), len(vocabulary)).arrays("holder"),
        }

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def vectors(self) -> np.ndarray:
        """One for each fact. A system that never asks for them never pays for them."""
        return self.part("fact-vectors", lambda: {"all": self.index.encoder.encode(list(self.texts))})["all"]

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """Facts by entities."""
        return as_matrix(self.names, len(self.vocabulary))

    @cached_property
    def spread(self) -> np.ndarray:
        """How many passages name each entity."""
        return np.diff(self.holders.starts)

    def of(self, rows: np.ndarray) -> np.ndarray:
        """The facts of some passages."""
        starts, ends = self.rows.searchsorted(rows), self.rows.searchsorted(rows, side="right")
        return np.concatenate([np.arange(start, end) for start, end in zip(starts, ends, strict=True)])

    def entities_in(self, facts: Any) -> np.ndarray:
        return np.unique(self.names.gather(facts)[1])

    def spell(self, entities: Any) -> tuple[str, ...]:
        return tuple(self.vocabulary.strings[entity] for entity in entities)

    def say(self, fact: int) -> str:
        """A fact on one line."""
        return self.texts[fact].replace("\n", ": ")

    def source(self, fact: int, score: float) -> Hit:
        return self.index.hit(self.rows[fact], score, f"states: {self.say(fact)}")

    def named_in(self, question: str) -> np.ndarray:
        """The question's entities that the corpus knows, rarest first: those tagged, and any long name."""
        said = words(question)
        runs = [
            " ".join(said[i : i + n]) for n in range(2, LONGEST_NAME + 1) for i in range(len(said) - n + 1)
        ]
        known = np.unique(self.vocabulary.known([*self.index.extractor.extract([question])[0], *runs]))
        names = [f" {name} " for name in self.spell(known)]
        whole = known[[not any(name in other and name != other for other in names) for name in names]]
        return whole[np.argsort(self.spread[whole], kind="stable")]

    @cached_property
    def descriptions(self) -> np.ndarray:
        """For each entity, the fact that stands for it: the first whose subject it is, or else its first.

        The mean of all its facts would not do. That of a name such as "American" is close to every question.
        """
        first = self.about.items[self.about.starts[:-1]]
        named = np.flatnonzero(np.diff(self.names.starts))
        subjects, places = np.unique(self.names.items[self.names.starts[named]], return_index=True)
        first[subjects] = named[places]
        return first


@dataclass(frozen=True)
class _Source:
    """Two of these are equal when they would make the same facts, so an index keeps one view for both."""

    form: str
    planner: str

    def __call__(self, index: Index) -> Facts:
        return Facts(index, self.form)


def facts_of(index: Index, form: str = "sentences") -> Facts:
    """The facts in one of `extraction.FORMS`. With no chat model, every form is the same sentences."""
    extracted = form in FORMS and index.profile.planner != "rules"
    return index.view(_Source(form, index.profile.planner) if extracted else _Source("sentences", "rules"))
