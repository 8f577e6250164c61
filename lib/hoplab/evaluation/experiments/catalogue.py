"""Every experiment: MatRAG's tables, Hi-Q's tables and appendices, and those that the papers lack."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from hoplab.evaluation.experiments import corpora
from hoplab.evaluation.experiments.design import Clustering, Experiment, Row
from hoplab.evaluation.hiq_plans import oracle
from hoplab.methods.baselines.controls import ClosedBook
from hoplab.methods.hiq import ABLATIONS, HiQ
from hoplab.methods.matrag import MATRAG, PAPER, RELEASED
from hoplab.models.profiles import PROFILES

STATIC = PROFILES["static"].encoder
PRESETS = {"matrag-paper": PAPER, "matrag": MATRAG}
K = 10  # the passages that MatRAG's reader gets
RECALL, ANSWERS = ("recall@5", "recall@2"), ("f1", "em")

# What the papers call each method.
SYSTEMS = {
    "dense": "NaiveRAG",
    "matrag-paper": "MatRAG",
    "hiq": "Hi-Q",
    "ircot": "IRCoT",
    "self-ask": "Self-Ask",
    "least-to-most": "Least-to-Most",
    "raptor": "RAPTOR",
    "hipporag": "HippoRAG",
    "hipporag2": "HippoRAG 2",
    "proprag": "PropRAG",
    "graphrag": "GraphRAG",
    "lightrag": "LightRAG",
    "kgp": "KGP",
    "tog": "ToG",
}
PLANNERS = ("ircot", "self-ask", "least-to-most")
MATRAG_RIVALS = ("hipporag2", "lightrag", "raptor", "graphrag", "kgp", "tog")
HIQ_RIVALS = ("raptor", "graphrag", "hipporag", "hipporag2", "proprag")


def systems(*names: str, **row: Any) -> tuple[Row, ...]:
    return tuple(Row(name, name, published=SYSTEMS.get(name, ""), **row) for name in names)


def vary(
    setting: str, values: Mapping[str, Any], presets: Mapping[str, Any] = PRESETS, **row: Any
) -> tuple[Row, ...]:
    """MatRAG with each value of one setting, once for each preset. The paper's own value is the reference."""
    return tuple(
        Row(
            name,
            replace(preset, **{setting: value}),
            group,
            value == getattr(PAPER, setting),
            name,
            k=K,
            **row,
        )
        for group, preset in presets.items()
        for name, value in values.items()
    )


def each(symbol: str, values: Iterable[Any]) -> dict[str, Any]:
    return {f"{symbol}={value}": value for value in values}


def ablated(name: str, **row: Any) -> Row:
    return Row(name, HiQ(**ABLATIONS[name]), published=name, **row)


def clusterings(group: str, widths: Mapping[int, int], clusterer: str, encoder: str = "") -> tuple[Row, ...]:
    """For each level, a group of two: its clustering at the full width, and at its prefix."""
    return tuple(
        Row(
            "prefix" if prefix else "full width",
            Clustering(clusterer, width if prefix else None),
            f"{group}, level {level} ({width})",
            published=f"level={level} width={width if prefix else 768}",
            encoder=encoder,
        )
        for level, width in widths.items()
        for prefix in (False, True)
    )


_MATRAGS = systems("dense", *PRESETS, k=K)
_ON_STATIC = {f"{name}, static": preset for name, preset in PRESETS.items()}
_ON_STATIC["matrag-paper, static, scaled"] = replace(PAPER, widths=tuple(m // 3 for m in PAPER.widths))
_SCALED = (
    "The static encoder has 256 numbers, so the paper's widths shorten only the top two levels. The scaled "
    "group takes a third of each width, as 256 is of 768."
)
_WIDTHS = {"full width": False, "prefixes": True}
_PREFIXES = vary("prefixes", _WIDTHS) + vary("prefixes", _WIDTHS, _ON_STATIC, encoder=STATIC)
_CLUSTERINGS = (
    clusterings("matrag-paper", {1: 64, 2: 128, 3: 256, 4: 512}, "hdbscan")
    + clusterings("matrag", {2: 128}, "kmeans")
    + clusterings("matrag-paper, static", {1: 64, 2: 128}, "hdbscan", STATIC)
)
_CLUSTERED = (
    "Each level clusters all passages, as in the authors' notebook, but with the preset's clusterer and no UMAP, "
    "so the full-width rows repeat. Noise is left out of the scores. A prefix is at most the encoder's width."
)
_BUDGETS = tuple(
    Row(f"K={budget}", replace(preset, budget=budget), group, budget == K, f"K={budget}", k=budget)
    for group, preset in PRESETS.items()
    for budget in (5, K)
)
_TUNING: dict[str, Any] = {"split": "validation", "answers_on": ("hotpotqa",)}
_ABLATION: dict[str, Any] = {"answers_on": ("hotpotqa",)}

_MATRAG = [
    Experiment("matrag-1", "The budget K", _BUDGETS, (*ANSWERS, "context_tokens"), **_TUNING),
    Experiment("matrag-2", "The parents p of a node", vary("parents", each("p", [1, 2, 3, 4])), **_TUNING),
    Experiment(
        "matrag-3",
        "Similarity against entity overlap",
        vary("alpha", each("alpha", [0, 0.25, 0.5, 0.75, 1])),
        **_TUNING,
    ),
    Experiment("matrag-4", "Systems: retrieval", _MATRAGS + systems("hipporag2", "lightrag"), RECALL),
    Experiment("matrag-5", "Systems: answers", _MATRAGS + systems(*MATRAG_RIVALS), ANSWERS),
    Experiment("matrag-6", "Systems: indexing time", _MATRAGS + systems(*MATRAG_RIVALS), ("index_seconds",)),
    Experiment(
        "matrag-7",
        "Systems: response time and context",
        _MATRAGS + systems(*MATRAG_RIVALS),
        ("response_seconds", "context_tokens"),
    ),
    Experiment("matrag-8", "The anchor weight", vary("beta", each("beta", [1, "adaptive", 0])), **_ABLATION),
    Experiment(
        "matrag-9",
        "Prefixes: cluster scores",
        _CLUSTERINGS,
        ("silhouette", "davies_bouldin"),
        note=_CLUSTERED,
    ),
    Experiment("matrag-10", "Prefixes: answers", _PREFIXES, ANSWERS, note=_SCALED, **_ABLATION),
    Experiment(
        "matrag-11", "Prefixes: retrieval and time", _PREFIXES, (*RECALL, "response_seconds"), note=_SCALED
    ),
]

_MUSIQUE: dict[str, Any] = {"datasets": ("musique",)}
_HIQ = Row("hiq", "hiq", published="Hi-Q")
_TRIGGERS = tuple(Row(name, HiQ(trigger=name)) for name in ("abstention", "auto", "router"))
_AUTO = "auto is the calibrated trigger where the reader has a calibration, and otherwise abstention."
_BY_HOPS = tuple(
    replace(row, group=group, setting=setting, kind=kind)
    for group, setting, kind in [
        ("all", "pooled", ""),
        *((f"{n} hops", f"{n} hops", f"{n}hop") for n in (2, 3, 4)),
    ]
    for row in (_HIQ, ablated("no verifier"))
)

_HIQ_TABLES = [
    Experiment(
        "hiq-1",
        "Systems, on a large corpus",
        systems("dense", "hiq", *PLANNERS, "proprag"),
        (*ANSWERS, *RECALL),
        large=True,
        note="The paper's coding agent and recursive language model have no counterpart here.",
    ),
    Experiment(
        "hiq-2",
        "Systems, on the pooled passages",
        (*systems("dense", "hiq", *PLANNERS, *HIQ_RIVALS), Row("closed-book", ClosedBook())),
        (*ANSWERS, *RECALL),
    ),
    Experiment(
        "hiq-3",
        "What splitting finds",
        (replace(_HIQ, setting="triggered, all"),),
        ("leaf@5", "root@5", "leaf@all"),
        note="Only questions that were split count. The paper's second, cleaned subset is not available.",
        **_MUSIQUE,
    ),
    Experiment(
        "hiq-5",
        "The trigger's mistakes",
        (replace(_TRIGGERS[0], published="Hi-Q"), *_TRIGGERS[1:]),
        ("false_rejection", "false_acceptance"),
        note=f"A question counts as answerable if the root's passages hold all its gold. {_AUTO}",
        **_MUSIQUE,
    ),
    Experiment(
        "hiq-6",
        "Ablations of the tree",
        (
            replace(_HIQ, group="structure", setting="pooled"),
            ablated("static split", group="structure"),
            ablated("no dependency order", group="structure"),
            replace(_HIQ, group="trigger", setting="100 questions"),
            ablated("always decompose", group="trigger"),
        ),
        (*ANSWERS, "model_calls"),
        answers_on=("2wiki", "musique"),
        note="The paper ran the second group on 100 questions, so it has two figures for Hi-Q.",
    ),
    Experiment("hiq-7", "The verifier, by number of hops", _BY_HOPS, ("f1",), **_MUSIQUE),
    Experiment(
        "hiq-8",
        "Systems: cost",
        (_HIQ, replace(ablated("depth 1"), published="Hi-Q cost-matched"), *systems(*PLANNERS, "proprag")),
        ("model_calls", "input_tokens", "output_tokens", "response_seconds", "f1"),
        note="The paper prints means over the three benchmarks. Its cost-matched Hi-Q also shortens rationales.",
    ),
    Experiment(
        "hiq-trigger",
        "Abstention, a calibrated trigger, a router",
        _TRIGGERS,
        (*ANSWERS, "model_calls"),
        note=_AUTO,
        **_MUSIQUE,
    ),
    Experiment(
        "hiq-plans",
        "Gold plans as a control",
        (_HIQ, Row("dense", "dense"), Row("gold plans (oracle)", oracle, oracle=True)),
        (*ANSWERS, "recall@5"),
        **_MUSIQUE,
    ),
]

_PURE = {"matrag-paper": PAPER, "matrag": replace(MATRAG, share=None, linked=0)}
_ON_A_TOPIC = {"one topic": corpora.narrow, "mixed topics": corpora.mixed}

_OURS = [
    Experiment(
        "hierarchy",
        "MatRAG's loop without its hierarchy",
        (
            *systems("dense"),
            *(
                Row(name + suffix, replace(preset, hierarchy=not suffix))
                for name, preset in PRESETS.items()
                for suffix in ("", ", no hierarchy")
            ),
        ),
        (*RECALL, "scored"),
    ),
    Experiment(
        "released",
        "MatRAG as printed, and as its notebook runs",
        (
            *systems("dense", "matrag-paper", "matrag-released", k=K),
            Row("matrag-released, no hierarchy", replace(RELEASED, hierarchy=False), k=K),
            Row("matrag-released, alpha=1", replace(RELEASED, alpha=1), k=K),
        ),
        (*RECALL, "f1", "scored"),
        note="With alpha=1, entity overlap has no part in a score. matrag-released scores chunks, which outnumber "
        "the passages, so its share can pass 100%. The last two rows were added after the third was scored.",
    ),
    Experiment(
        "beam",
        "Beam width against recall and passages scored",
        vary("beam", each("beam", [1, 4, 16, 64]), _PURE),
        ("recall@5", "scored"),
        figure=("scored", "recall@5"),
        note="Here matrag has no cap on what a hop scores, and adds no linked passages: only the beam decides.",
    ),
    Experiment(
        "time-split",
        "Response time: encoding, search and generation",
        _MATRAGS,
        ("retrieval_seconds", "encoding_seconds", "search_seconds", "generation_seconds"),
        figure=("encoding_seconds", "search_seconds", "generation_seconds"),
    ),
    Experiment(
        "common-space",
        "Cluster scores in a common space",
        _CLUSTERINGS,
        ("common_silhouette", "common_davies_bouldin", "noise", "clusters"),
        note=_CLUSTERED,
    ),
    Experiment(
        "entity-errors",
        "Entity errors at known rates",
        tuple(
            Row(f"{rate:.0%} wrong", preset, group, faults=rate)
            for group, preset in PRESETS.items()
            for rate in (0, 0.1, 0.25, 0.5)
        ),
        RECALL,
        note="Half of the faulty mentions are missed, and half are garbled, in questions and passages alike.",
    ),
    Experiment(
        "narrow-topic",
        "A corpus on one narrow topic",
        tuple(
            Row(name, name, group, corpus=corpus)
            for group, corpus in _ON_A_TOPIC.items()
            for name in ("dense", *PRESETS)
        ),
        RECALL,
        select=corpora.on_topic,
        note="The questions are those with a gold passage about a film. Both corpora hold their gold passages "
        "and are of one size: the rest of one is the passages about films, and of the other a random draw.",
    ),
]

EXPERIMENTS = {experiment.name: experiment for experiment in (*_MATRAG, *_HIQ_TABLES, *_OURS)}
