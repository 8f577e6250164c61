"""The slides and the site."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup

from hoplab.course.handout import lessons
from hoplab.course.slides import slides_of

ROOT = Path(__file__).parents[2]


def figures(lesson):
    outputs = [output for cell in nbformat.read(lesson, 4).cells for output in cell.get("outputs", [])]
    return sum(output.get("data", {}).get("text/html", "").count("<img ") for output in outputs)


def loaded_from_the_internet(page):
    return page.select("[src*='//']:not([src^='data:']), link[href^='http'], script[type=module]")


def test_slides_show_figures_formulas_and_exercises_and_speak_the_rest():
    lesson = ROOT / "notebooks" / "01_flat_retrieval.ipynb"
    whole = BeautifulSoup(slides_of(lesson), "lxml")
    assert not loaded_from_the_internet(whole) and len(whole.select("script[src^='data:']")) == 2
    page = whole.select_one(".slides")
    spoken = " ".join(notes.extract().get_text() for notes in page.select("aside.notes"))
    shown = page.get_text()
    assert len(page.select("img[alt]")) == figures(lesson) > 0
    assert page.select("math mfrac") and "$" not in shown and "def my_search" in shown
    assert "rye bread scores" in spoken and "rye bread scores" not in shown
    assert not any(word in shown for word in ("lab.claim(", "%pip", "Hint 1", "solutions/"))
    assert all(slide.select_one("h1, h2, h3") for slide in page.select("section > section"))


def test_the_site_holds_every_page_with_its_figures_and_can_be_searched(tmp_path):
    pytest.importorskip("myst_nb", reason="needs hoplab[site]")
    subprocess.run([sys.executable, "-m", "sphinx", "-q", "-c", "docs", ".", tmp_path], cwd=ROOT, check=True)
    menu = (tmp_path / "index.html").read_text("utf-8")
    for source in [*lessons(), *(ROOT / "docs").glob("*.md")]:
        assert f'href="{source.parent.name}/{source.stem}.html"' in menu
    for lesson in lessons():
        page = (tmp_path / "notebooks" / f"{lesson.stem}.html").read_text("utf-8")
        assert len(re.findall(r'<img src="data:[^"]*" alt="[^"]', page)) == figures(lesson)
    for file in tmp_path.glob("*/*.html"):
        assert not re.search(r"<m[ino]\b[^>]*>\\[a-zA-Z]", file.read_text("utf-8")), (
            f"unknown TeX in {file.name}"
        )
    page = BeautifulSoup((tmp_path / "notebooks" / "01_flat_retrieval.html").read_text("utf-8"), "lxml")
    assert page.select("math[display=block] mfrac") and not loaded_from_the_internet(page)
    assert "silhouett" in (tmp_path / "searchindex.js").read_text("utf-8")
