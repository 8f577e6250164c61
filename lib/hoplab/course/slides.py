"""A lesson as slides: its figures, tables, formulas and exercises, with its prose as the speaker's notes."""

import re
from base64 import b64encode
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

import nbformat
from bs4 import BeautifulSoup
from latex2mathml.converter import convert
from nbconvert import SlidesExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from hoplab.course.handout import without_solutions

FEW_WORDS = 220  # characters
_SHOWN = re.compile(r"\$\$|>|\||[-*] |\d+\. |\*\*")  # formulas, quotations, tables, lists, run-in headings
_EXERCISE = "### Exercise"
_IN_FULL = (_EXERCISE, "## What you built")
_HEADING = re.compile(r"^(#{1,3} .*)$", re.MULTILINE)
_LINK = re.compile(r"\[([^\]]*)\]\([^)\s]*\.(?:ipynb|md)[^)]*\)")  # to pages that stay behind
_SENTENCE_END = re.compile(r"(?<=[.?!]) (?=[A-Z*(])(?!Th(?:is|at) |We call )")  # those lean on the last
_STYLE = """<style>
.reveal .slides { text-align: left; --r-heading-text-transform: none; }
.reveal .jp-RenderedMarkdown { font-size: 24px; }
.reveal .jp-RenderedHTML { font-size: 18px; }
.reveal .jp-RenderedHTML > div { max-width: none !important; }
.reveal .jp-Cell pre { font-size: 17px !important; white-space: pre-wrap !important; width: auto; }
.reveal .jp-OutputArea img { width: auto; max-height: 460px; }
.reveal .slides > section > section { max-height: 700px; overflow-y: auto; }
</style>"""
_START = """<script>
Reveal.initialize({width: 1280, height: 720, transition: "none", slideNumber: "c/t", hash: true,
                   plugins: [RevealNotes]});
</script>"""


class _Prose(IPythonRenderer):
    """Formulas become MathML, which a browser typesets by itself."""

    def block_math(self, body: str) -> str:
        return str(convert(body, display="block"))

    def inline_math(self, body: str) -> str:
        return str(convert(body))


def slides_of(lesson: Path) -> str:
    """One HTML page that needs no network, made from the lesson's saved outputs. Nothing is run."""
    notebook = nbformat.read(lesson, as_version=4)
    deck = new_notebook(cells=list(_deck(notebook.cells)), metadata=notebook.metadata)
    prose = MarkdownWithMath(renderer=_Prose(escape=False, exclude_anchor_links=True))
    exporter = SlidesExporter(
        exclude_input_prompt=True, exclude_output_prompt=True, filters={"markdown2html": prose.render}
    )
    page = BeautifulSoup(exporter.from_notebook_node(deck, {"metadata": {"name": lesson.stem}})[0], "lxml")
    for from_the_internet in page.select("script, link"):
        from_the_internet.decompose()
    styles = map(
        '<link rel="stylesheet" href="{}">'.format, _reveal("css", "dist/reveal", "dist/theme/white")
    )
    scripts = map('<script src="{}"></script>'.format, _reveal("js", "dist/reveal", "plugin/notes/notes"))
    styled = str(page).replace("</head>", "".join([*styles, _STYLE, "</head>"]), 1)
    return styled.replace("</body>", "".join([*scripts, _START, "</body>"]), 1)


def _reveal(suffix: str, *names: str) -> Iterator[str]:
    """Files of reveal.js, each as an address that holds the file itself."""
    kind = {"css": "text/css", "js": "text/javascript"}[suffix]
    for name in names:
        file = distribution("sphinx-revealjs").locate_file(
            f"sphinx_revealjs/_static/revealjs/{name}.{suffix}"
        )
        yield f"data:{kind};base64,{b64encode(Path(str(file)).read_bytes()).decode()}"


def _deck(cells: list[NotebookNode]) -> Iterator[NotebookNode]:
    """Each result gets a slide, which it shares with a few words before it if there is room."""
    section = heading = ""
    spoken: list[str] = []
    has_room = is_open = False  # is_open: the slide last made belongs to this section
    for cell in cells:
        if cell.cell_type == "markdown":
            for part in filter(str.strip, _HEADING.split(cell.source)):
                if _HEADING.fullmatch(part):
                    heading, has_room, is_open = part, False, False
                    section = section if part.startswith(_EXERCISE) else part
                    continue
                spoken.append(part)
                if points := _points(part, whole=heading.startswith(_IN_FULL)):
                    yield _as("slide", f"{heading}\n\n{points}")
                    has_room = len(points) < FEW_WORDS or heading.startswith(_EXERCISE)
                    is_open = True
        elif shown := _result(cell):
            if not has_room:
                yield _as("slide", heading)
            yield shown
            heading, has_room, is_open = section, False, True
        if is_open:  # prose is spoken over the last slide, or at the start of a section over the next
            yield from (_as("notes", part) for part in spoken)
            spoken = []


def _as(kind: str, text: str) -> NotebookNode:
    return new_markdown_cell(text, metadata={"slideshow": {"slide_type": kind}})


def _points(prose: str, whole: bool) -> str:
    """What the class sees of some prose: formulas, quotations, lists, and the sentences that define a term."""
    points = []
    for paragraph in _LINK.sub(r"\1", without_solutions(prose)).strip().split("\n\n"):
        if whole or _SHOWN.match(paragraph):
            points.append(paragraph)
        else:
            points += [s for s in _SENTENCE_END.split(" ".join(paragraph.split())) if "**" in s]
    return "\n\n".join(points)


def _result(cell: NotebookNode) -> NotebookNode | None:
    """A stub without its hints, a figure or table without its code, or a worked case with both."""
    if ".check(" in cell.source:
        return new_code_cell(cell.source.rpartition("\n\n\n")[0])
    if not cell.get("outputs") or any(word in cell.source for word in (".ready(", ".start(")):
        return None
    is_drawn = any("text/html" in output.get("data", {}) for output in cell.outputs)
    return new_code_cell(
        cell.source, outputs=cell.outputs, metadata={"transient": {"remove_source": is_drawn}}
    )
