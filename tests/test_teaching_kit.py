"""The shared teaching kit: text stays text, checks explain, widgets redraw."""

import base64
import io
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

import hoplab
from hoplab import teaching as t
from hoplab.corpus.trace import Hit, Hop, Retrieval, Trace
from hoplab.corpus.types import Passage, Question, Step
from hoplab.evaluation.metrics import recall_at
from hoplab.teaching.lessons import lesson03
from hoplab.teaching.widgets import Control

TEXT = r'<b onclick="x">A & B</b> costs $5 or $\frac{6 \(7\)'


class Page(HTMLParser):
    """The text nodes and attributes that a browser would make of some HTML."""

    def __init__(self, shown):
        super().__init__()
        self.nodes, self.attributes = [], []
        self.feed(shown.html)

    def handle_data(self, data):
        self.nodes.append(data)

    def handle_starttag(self, tag, attributes):
        self.attributes += attributes


def retrieval(*passages):
    hits = tuple(Hit(row, passage, 0.5, why=TEXT) for row, passage in enumerate(passages))
    return Retrieval(
        hits, Trace(hops=(Hop(TEXT, hits[:1]), Hop("q", hits[1:], frontier=(TEXT,), notes=(TEXT,))))
    )


@pytest.mark.parametrize(
    "shown",
    [
        t.note(TEXT, TEXT),
        t.show_passages([Passage(TEXT, TEXT)]),
        t.show_hops(retrieval(Passage(TEXT, TEXT), Passage("b", "b"))),
        t.show_question(Question("1", TEXT, (TEXT,), steps=(Step(TEXT, TEXT),))),
        t.show_table([{TEXT: TEXT}]),
    ],
)
def test_text_is_neither_markup_nor_formula(shown):
    page = Page(shown)
    assert TEXT in "".join(page.nodes)
    assert "onclick" not in dict(page.attributes)
    assert all(node in "$\\" for node in page.nodes if "$" in node or "\\" in node)


@pytest.mark.parametrize("text", ["word " * 200, "x" * 1000])
def test_a_long_passage_is_folded_and_nothing_is_lost(text):
    shown = t.show_passages([Passage("Title", text)])
    assert "<details>" in shown.html
    assert text in "".join(node for node in Page(shown).nodes if node != "more")


def test_gold_passages_are_starred_and_counted():
    a, b, missing = (Passage(name, name) for name in "abc")
    question = Question("1", "?", gold=(frozenset({b.id}), frozenset({missing.id})))
    for show in (t.show_passages, t.show_hops):
        text = show(retrieval(a, b), question).text
        assert "2. b ★ gold" in text and "1. a ★" not in text and "found: 1 of 2" in text


def test_source_is_shown_as_it_stands():
    assert "def tint(colour" in "".join(Page(t.show_source(t.tint)).nodes)


def test_a_picture_is_small_opaque_described_and_takes_any_text():
    ax = t.plot(TEXT, TEXT, TEXT)
    t.bars(ax, ["$\\bad{$"], {"$\\bad{$": [1.0], "b": [2.0]}, {"$\\bad{$": [(0.5, 1.5)], "b": [(1, 3)]})
    ax.set_yscale("log")
    shown = t.picture(ax, TEXT)
    assert dict(Page(shown).attributes)["alt"] == TEXT
    assert len(shown.png) < 60_000
    assert min(Image.open(io.BytesIO(base64.b64decode(shown.png))).convert("RGBA").getpixel((0, 0))) > 250


@t.exercise("Multiply.")
def double(attempt, rng):
    t.expect(attempt, (np.array([1.0, 2.0]),), [2.0, 4.0], "Each number doubles.")


def stub(x):
    raise NotImplementedError


def in_place(x):
    x *= 2
    return x


@pytest.mark.parametrize(
    ("attempt", "state", "words"),
    [
        (lambda x: 2 * x, "passed", ""),
        (lambda x: tuple(np.float32(2.00001) * x), "passed", ""),
        (stub, "unsolved", "raise"),
        (lambda x: x, "wrong", "returned [1.0, 2.0], but should return [2.0, 4.0].\nEach number doubles."),
        (lambda x: [2 * x], "wrong", "should return"),
        (lambda x: x * np.nan, "wrong", "nan"),
        (lambda x: None, "wrong", "`return` missing"),
        (lambda x: x[5], "wrong", "raised IndexError"),
        (in_place, "wrong", "changed one of its arguments"),
    ],
)
def test_a_check_says_what_is_wrong_and_never_raises(attempt, state, words):
    verdict = double.judge(attempt)
    assert verdict.state == state and words in verdict.message
    assert ("Multiply." in double.check(attempt).html) == (state != "passed")
    assert double.ready(attempt) == (state == "passed")


def test_a_message_shows_plain_numbers_and_names_what_is_large():
    table = np.ones((5, 5))
    arguments = ([np.int64(3), (np.float32(0.1),)], Control("x", "y", {"a": table}, "a"), [[0] * 12] * 12)
    with pytest.raises(t.Mistake) as mistake:
        t.expect(lambda *_: 2 * table, arguments, table)
    assert str(mistake.value) == (
        "<lambda>([3, (0.1,)], <Control>, <list>)\nreturned <array of shape (5, 5)>, with wrong values in it."
    )


def test_moving_a_control_redraws_and_a_failure_shows():
    widget = t.Widget(
        lambda n, unit: t.note(f"{12 // n} {unit}"),
        n=t.slider("n", range(4), 2),
        unit=t.choice("unit", ["kg", "m"]),
    )
    slider, menu, output = widget.live(widget.at()).children
    assert "6 kg" in output.value
    slider.index, menu.value = 3, "m"
    assert "4 m" in output.value
    slider.index = 0
    assert "ZeroDivisionError" in output.value


def test_a_false_claim_informs_a_learner_and_fails_a_strict_run(monkeypatch, capsys):
    lab = t.Lab(None, None)
    monkeypatch.delenv("HOPLAB_STRICT", raising=False)
    lab.claim(True, "up is up")
    lab.claim(False, "up is down")
    said = capsys.readouterr().out
    assert "up is down" in said and "up is up" not in said
    monkeypatch.setenv("HOPLAB_STRICT", "1")
    with pytest.raises(AssertionError, match="up is down"):
        lab.claim(False, "up is down")


def test_the_lab_scores_as_the_evaluation_does():
    lab = t.start()
    rankings = [[hit.row for hit in hoplab.retrieve(lab.index, q.text, "dense").hits] for q in lab.questions]
    ids = [[lab.index.passages[row].id for row in rows] for rows in rankings]
    wanted = [recall_at(5, ranking, q.gold) for ranking, q in zip(ids, lab.questions, strict=True)]
    assert lab.recall(rankings) == pytest.approx(100 * np.mean(wanted))
    assert [np.mean(np.array(lab.gold_ranks(q)) <= 5) for q in lab.questions] == pytest.approx(wanted)
    first, second = sorted(lab.gold_ranks(lab.example))
    assert first == 1 and second > 5


def test_no_one_cut_finds_all_three_groups_as_lesson_03_says():
    widget = lesson03.cut_widget(None)
    assert not any("Clusters: 3" in widget.at(limit=limit).text for limit in widget.controls["limit"].options)
