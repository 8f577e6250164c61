"""A result in words, drawn from its trace: the answer, the hops or the tree, and the evidence."""

import textwrap
from collections.abc import Iterator

from hoplab.corpus.trace import Answer, Hop, Node, Retrieval, Trace

WIDTH = 100


def explain(result: Retrieval) -> str:
    trace, lines = result.trace, []
    if isinstance(result, Answer):
        lines += [f"Answer: {result.text}", ""]
    if trace.tree:
        lines += _tree(trace.tree)
    else:
        lines += [line for number, hop in enumerate(trace.hops, 1) for line in _hop(number, hop)]
    lines += ["", "Evidence:" if result.hits else "No passage was found."]
    for number, hit in enumerate(result.hits, 1):
        lines += _wrap(f"[{number}] {hit.passage.citation}" + (f" - {hit.why}" if hit.why else ""), 0)
        lines += _wrap(hit.passage.text, 4)
    return "\n".join([*lines, "", _cost(trace)])


def _hop(number: int, hop: Hop) -> Iterator[str]:
    following = f", following {', '.join(hop.frontier[:6])}" if hop.frontier else ""
    yield from _wrap(f"Hop {number}: scored {hop.scored:,} candidates{following}", 0)
    for hit in hop.hits:
        yield from _wrap(f"{hit.score:.2f}  {hit.passage.citation}", 4)
    for note in hop.notes:
        yield from _wrap(f"({note})", 4)


def _tree(node: Node, depth: int = 0) -> Iterator[str]:
    indent = 4 * depth
    yield from _wrap(f"? {node.query}", indent)
    if node.hits:
        yield from _wrap("passages: " + "; ".join(hit.passage.citation for hit in node.hits), indent + 2)
    yield from _wrap(f"{node.verdict.upper()}: {node.reason}", indent + 2)
    for child in node.children:
        yield from _tree(child, depth + 1)
    yield from _wrap(f"= {node.answer or '(no answer)'}", indent + 2)


def _cost(trace: Trace) -> str:
    cost = f"{trace.method}: {trace.seconds:.2f} s"
    if trace.calls:
        tokens = sum(call.tokens_in + call.tokens_out for call in trace.calls)
        cost += f"; model calls: {len(trace.calls)}, with {tokens:,} tokens"
    if left_out := sum(len(call.left_out) for call in trace.calls):
        cost += f"; {left_out} pieces of text did not fit the reader (--json lists them)"
    return cost


def _wrap(text: str, indent: int) -> list[str]:
    margin = " " * indent
    return textwrap.wrap(text, WIDTH, initial_indent=margin, subsequent_indent=margin, break_on_hyphens=False)
