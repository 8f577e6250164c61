"""The tables of docs/chains.md, and the README's headline."""

from doc_tables.common import markdown

from hoplab.corpus.benchmarks import TITLES
from hoplab.evaluation.published import published
from hoplab.evaluation.records import load_record
from hoplab.evaluation.report import Report, benchmark_reports


def _with_interval(report: Report, method: str) -> str:
    return report.interval(method, "recall@5").as_text()


def chain_recall() -> str:
    settings = {
        "": ("", ["dense", "chain", "chain-rerank"]),
        "transfer-": (", fitted on the other two benchmarks", ["chain"]),
        "untitled-": (", every title blanked", ["dense", "chain"]),
        "static-": (", `static` encoder (wordllama)", ["dense", "chain"]),
    }
    rows = [
        {"Method": f"`{method}`{words}"}
        | {
            title: _with_interval(report, method)
            for title, report in benchmark_reports(f"chain/{prefix}").items()
        }
        for prefix, (words, methods) in settings.items()
        for method in methods
    ]
    single = Report.load("chain/single-hop")
    hops = (
        f"On {len(single.ids):,} single-hop questions (MuSiQue's gold steps, with earlier answers filled in), "
        f"`chain` has {_with_interval(single, 'chain')} and `dense` {_with_interval(single, 'dense')}."
    )
    data = "\n".join(f"- {report.caption()[0]}" for report in benchmark_reports("chain/").values())
    return f"{markdown(rows)}\n\n{data}\n\n{hops}"


def chain_ablation() -> str:
    record = load_record("chain/ablation")
    heads = {name: f"{title} ({record['questions'][name]} questions)" for name, title in TITLES.items()}
    return markdown(
        [
            {"Without": group} | {heads[name]: f"{recall:.1f}" for name, recall in own.items()}
            for group, own in record["without"].items()
        ]
    )


def chain_failures() -> str:
    causes = load_record("chain/failures")["causes"]
    return markdown([{"Outcome": cause, "Gold passages": count} for cause, count in causes.items()])


def chain_speed() -> str:
    record = load_record("speed/chain")
    query, build, ask = record["query"], record["build"], record["ask"]
    rows = [
        {
            "Job": f"A `{method}` query",
            "Stock": f"{1000 * query['stock']:.1f} ms",
            "hoplab": f"{1000 * query[method]:.1f} ms",
            "Stock / hoplab": f"{query['stock'] / query[method]:.2f}",
            "Sample": f"{count} questions",
        }
        for method, count in record["questions"].items()
        if method != "stock"
    ]
    indexing = [
        f"{build['stock']:.1f} s",
        f"{build['chain']:.1f} s",
        f"{build['stock'] / build['chain']:.2f}",
    ]
    cells = ["Indexing for `chain`", *indexing, f"{record['indexed']:,} passages"]
    rows.append(dict(zip(rows[0], cells, strict=True)))
    return (
        f"{markdown(rows)}\n\nThe corpus is {TITLES[record['dataset']]}'s, of {record['passages']:,} passages; "
        f"{record['environment']['machine']}. A whole `hoplab ask` on the saved index, in a new process, takes "
        f"{ask['command']:.2f} s. The same questions take {ask['loaded']:.2f} s with the models loaded, and a "
        f"command that loads no model takes {ask['no model']:.2f} s."
    )


def headline() -> str:
    milliseconds = {method: f"{1000 * s:,.0f}" for method, s in load_record("speed/chain")["query"].items()}
    ours = {
        "dense": ("one search by vectors", "chain/"),
        "matrag-paper": ("MatRAG as its paper prints it", "matrag-"),
        "matrag-released": ("MatRAG as its authors' notebook runs it", "matrag-"),
        "matrag": ("MatRAG with our additions", "matrag-"),
        "chain": ("evidence chains", "chain/"),
        "chain-rerank": ("chains, read again by a cross-encoder", "chain/"),
    }
    rows = [
        {"Recall@5": f"`{method}`: {words}"}
        | {
            title: f"{report.mean(method, 'recall@5'):.1f}"
            for title, report in benchmark_reports(prefix).items()
        }
        | {"ms a question": milliseconds[method]}
        for method, (words, prefix) in ours.items()
    ]
    theirs = [
        ("matrag", 4, "MatRAG", "nomic-embed-text-v1.5, GLiNER"),
        ("hiq", 2, "Hi-Q", "NV-Embed-v2, GPT-4o-mini"),
    ]
    rows += [
        {"Recall@5": f"*{system}'s paper ({models})*"}
        | {
            title: f"*{published(paper, table, system, name, 'recall@5'):.1f}*"
            for name, title in TITLES.items()
        }
        for paper, table, system, models in theirs
    ]
    return markdown(rows)
