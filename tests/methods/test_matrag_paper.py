"""The published algorithm on an example small enough to work out on paper.

Every vector is an angle, so a cosine is the cosine of a difference. The hierarchy:

    top nodes   X 30°: A, B           Y 150°: C, D
    clusters    A 0°: 0, 1, 2     B 60°: 0, 1, 2, 3, 4     C 120°: 3, 4, 5     D 180°: 5
"""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from hoplab import Index
from hoplab.corpus.types import Passage
from hoplab.index.dag import Dag, Query
from hoplab.index.hierarchy import build_levels, link, nearest_parents
from hoplab.methods.matrag import PAPER, RELEASED
from hoplab.methods.matrag.entities import naming, overlaps
from hoplab.methods.matrag.released import cut, funnel
from hoplab.methods.matrag.steps import combine, typical_distance

PASSAGES = {
    "Ada, Bree, Cole": 10,
    "Dunn": -10,
    "Bree, Eske": 50,
    "Bree, Cole": 70,
    "Eske, Fenn": 110,
    "Fenn": 170,
}
QUESTION = "who met Ada?"
METHOD = replace(PAPER, widths=(2, 2), budget=4)


def at(*degrees):
    return np.float32([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]).T


def encode(texts, kind="passage", truncate=False, cluster=None):
    """The question lies at -10°; with one passage after it, at 80°; with more, at 110°."""
    if kind == "passage":
        return at(*(PASSAGES[text] for text in texts))
    return at(*([-10, 80, 110][min(2, text.count("\n\n"))] for text in texts))


@pytest.fixture
def index():
    index = Index.unbuilt([Passage("", text) for text in PASSAGES])
    index.encoder = SimpleNamespace(encode=encode, window=8, count_tokens=lambda text: len(text.split()))
    return index


@pytest.fixture
def dag():
    clusters, tops = at(0, 60, 120, 180), at(30, 150)
    upper = link(tops, nearest_parents(clusters, tops, p=1))
    lower = link(clusters, nearest_parents(at(*PASSAGES.values()), clusters, p=2))
    return Dag((upper, lower), np.eye(2), np.zeros(2), np.zeros((1, 12), np.uint64))


def scores(hop):
    return pytest.approx(dict(hop.candidates), abs=1e-4)


def rows(found):
    return [hit.row for hit in found.hits]


def test_indexing_clusters_takes_centroids_and_links_the_noise():
    # Three tight groups of seven in the first two coordinates, and a stray at 280°. The third is cut off.
    angles = [centre + step for centre in (0, 50, 130) for step in range(-3, 4)] + [280]
    vectors = np.column_stack([0.8 * at(*angles), np.resize(np.float32([0.6, -0.6]), 22)])
    root, clusters = build_levels(vectors, METHOD.layout)
    order = np.argsort(-clusters.centroids[:, 0])
    np.testing.assert_allclose(clusters.centroids[order], at(0, 50, 130), atol=1e-5)
    # 0° and 50° are each other's second parent; 130° adds 50°; the stray is 80° from 0° and 130° from 50°.
    children = [clusters.below([node]).tolist() for node in order]
    assert children == [[*range(14), 21], list(range(22)), list(range(14, 21))]
    assert len(root) == 1 and root.below([0]).tolist() == [0, 1, 2]  # three centroids are all noise


def test_the_loop_step_by_step(index, dag):
    found = METHOD.loop(index, dag, QUESTION, k=10)
    first, second, third = found.trace.hops

    # One entity, so one passage; beta = 0/4. X, then A. Passage 0: cos(20°)/2 + (1/3)/2.
    assert (first.frontier, first.details["beta"], first.visited) == (("ada",), 0, ((0,), (0,)))
    assert scores(first) == {0: 0.6365, 1: 0.5, 2: 0.25}
    assert rows(first) == [0] and first.scored == 3 and first.hits[0].why == "mentions ada"

    # Two new entities, so two passages; beta = 1/4. A scores cos(10°)/4 + 3 cos(80°)/4 = 0.376, B 0.790.
    # Passage 3: (cos(80°)/4 + 3 cos(10°)/4)/2 + (2/2)/2. Passage 2: (cos(60°)/4 + 3 cos(30°)/4)/2 + (1/3)/2.
    assert second.query == "who met Ada?\n\nAda, Bree, Cole"
    assert (second.frontier, second.details["beta"], second.visited) == (("bree", "cole"), 0.25, ((0,), (1,)))
    assert scores(second) == {3: 0.8910, 2: 0.5539, 4: 0.2623, 1: 0.125}
    assert rows(second) == [3, 2] and not second.notes

    # Only Eske is new; beta = 3/4 pulls the descent back to A (0.653 against B's 0.417), away from Eske.
    assert (third.frontier, third.details["beta"], third.visited) == (("eske",), 0.75, ((0,), (0,)))
    assert scores(third) == {1: 0.3125}
    assert third.notes == ("the query has 10 tokens, and the encoder read 8",)
    assert rows(found) == [0, 3, 2, 1]


def test_without_the_anchor_the_query_drifts_on(index, dag):
    assert rows(replace(METHOD, beta=0).loop(index, dag, QUESTION, 10)) == [0, 3, 2, 4]


def test_without_entity_overlap_the_nearest_passage_comes_first(index, dag):
    assert rows(replace(METHOD, alpha=1).loop(index, dag, QUESTION, 1)) == [1]


def test_a_smaller_k_returns_the_start_of_the_same_list(index, dag):
    assert rows(METHOD.loop(index, dag, QUESTION, 2)) == [0, 3]


def test_as_published_a_question_without_entities_retrieves_nothing(index, dag):
    found = METHOD.loop(index, dag, "who met whom?", 4)
    assert not found.hits and "no entity" in found.trace.hops[0].notes[0]
    assert len(replace(METHOD, persist=True).loop(index, dag, "who met whom?", 4).hits) == 4


def test_as_published_a_dry_cluster_ends_the_loop(index, dag):
    anchored = replace(METHOD, beta=1)  # always A, which holds three passages
    found = anchored.loop(index, dag, QUESTION, 4)
    assert rows(found) == [0, 1, 2] and "retrieved already" in found.trace.hops[-1].notes[-1]
    assert rows(replace(anchored, persist=True).loop(index, dag, QUESTION, 4)) == [0, 1, 2, 3]


def test_our_bonus_for_a_passage_about_a_followed_entity(index):
    # Three of six passages name Bree, so its rarity is (1 - log 3 / log 6)² = 0.1497. Two open with it.
    found = overlaps(index, np.arange(6), {"bree", "zed"}, subject=0.5)
    np.testing.assert_allclose(found, [1 / 4, 0, 1 / 3 + 0.0748, 1 / 3 + 0.0748, 0, 0], atol=1e-4)


def test_our_cumulative_query_and_scale():
    np.testing.assert_allclose(
        combine(at(0)[0], at(60, 120), pull=1 / np.sin(np.pi / 3)), at(45)[0], atol=1e-6
    )
    assert typical_distance(at(0, 90)) == pytest.approx(0.5)  # the four cosines are 1, 0, 0 and 1


def test_the_notebook_adds_its_cosines_and_overlaps_with_all_entities_seen(index):
    first, second, *_ = replace(RELEASED, budget=4).loop(index, None, QUESTION, 4).trace.hops
    assert rows(first) == [1] and first.frontier == ()  # no overlap in the first hop
    # Passage 0: (cos(20°) + 3 cos(70°)/4)/2 + (1/4)/2, against Ada and Dunn.
    assert second.frontier == ("ada", "dunn") and second.candidates[0] == (0, pytest.approx(0.7231, abs=1e-4))


def test_the_notebooks_funnel_intersects_levels_and_tops_up(dag):
    vectors, tops = at(*PASSAGES.values()), at(30, 140)
    upper = link(tops, nearest_parents(vectors, tops, p=1))  # X holds 0 to 3, and Y holds 4 and 5
    dag, query = replace(dag, levels=(upper, dag.levels[1])), Query(at(88, 88), (1, 1))  # Y, then B
    assert funnel(dag, vectors, query, (1, 1), least=1)[1].tolist() == [4]
    _, left, flat = funnel(dag, vectors, query, (1, 1), least=2)
    assert left.tolist() == [3, 4] and flat


@pytest.mark.parametrize(
    ("words", "runs"),
    [(3, [(0, 3)]), (89, [(0, 89)]), (90, [(0, 90), (80, 90)]), (165, [(0, 100), (80, 165)])],
)
def test_chunks_have_100_words_and_overlap_by_20(words, runs):
    assert cut(" ".join(map(str, range(words)))) == [" ".join(map(str, range(*run))) for run in runs]


@pytest.mark.parametrize(("limit", "linked"), [(0, []), (2, [1]), (3, [1, 4, 5]), (6, [0, 1, 2, 3, 4, 5])])
def test_our_linked_passages_come_by_the_rarest_entity_first(index, limit, linked):
    assert naming(index, {"bree", "fenn", "dunn", "zed"}, limit).tolist() == linked
