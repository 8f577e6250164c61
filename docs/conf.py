"""The course as a static site, from the notebooks' saved outputs: python -m sphinx -c docs . build/site"""

import shutil
from pathlib import Path
from typing import Any

from docutils.nodes import SkipNode, math_block
from latex2mathml.converter import convert

project = html_title = "hoplab"
extensions = ["myst_nb"]
root_doc = "README"
include_patterns = [
    "README.md",
    "CHANGELOG.md",
    "docs/*.md",
    "notebooks/*.ipynb",
    "notebooks/solutions/*.ipynb",
]
exclude_patterns = [".*", "**/.*", "build"]

nb_execution_mode = "off"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
suppress_warnings = ["myst.header"]  # in the solutions, exercises keep the heading level of their lesson

html_theme = "furo"
html_math_renderer = "mathml"
html_static_path = ["site.css"]
html_css_files = ["site.css"]
html_copy_source = html_show_copyright = False

CONTENTS = {
    "Lessons": ["notebooks/[0-9]*", "notebooks/assignment"],
    "Manual": ["docs/*", *(["CHANGELOG"] if (Path(__file__).parents[1] / "CHANGELOG.md").exists() else [])],
    "Solutions": ["notebooks/solutions/*"],
}


def add_contents(_app: Any, name: str, source: list[str]) -> None:
    """The README is the front page. Its menus are added here, since GitHub would show them as code."""
    for caption, patterns in CONTENTS.items() if name == root_doc else ():
        lines = [
            "```{toctree}",
            ":hidden:",
            ":glob:",
            ":titlesonly:",
            f":caption: {caption}",
            *patterns,
            "```",
        ]
        source[0] += "\n\n" + "\n".join(lines)


def add_index(app: Any, error: Exception | None) -> None:
    if not error:
        shutil.copyfile(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def write_formula(writer: Any, node: Any) -> None:
    """As MathML, which a browser typesets by itself, so that the site needs no network."""
    writer.body.append(convert(node.astext(), display="block" if isinstance(node, math_block) else "inline"))
    raise SkipNode


def setup(app: Any) -> None:
    app.add_html_math_renderer("mathml", (write_formula, None), (write_formula, None))
    app.connect("source-read", add_contents)
    app.connect("build-finished", add_index)
