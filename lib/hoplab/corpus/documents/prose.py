"""Text, Markdown, HTML, Word and PDF, each read as a list of headings and paragraphs.

Markdown and Word go through HTML, so that headings and tables are handled in one place.
"""

import logging
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from hoplab.corpus.documents.opening import read_bytes, read_office, read_text
from hoplab.corpus.documents.splitting import Block
from hoplab.corpus.text import well_formed
from hoplab.errors import HoplabError

log = logging.getLogger("hoplab")

_NOT_CONTENT = {"script", "style", "template", "noscript", "nav", "title"}
_PARAGRAPHS = set(
    "address article aside blockquote button caption dd details div dl dt figcaption figure footer form "  # noqa: SIM905
    "header hr label li main ol option p pre section summary table td th tr ul".split()
)
_HEADINGS = {f"h{level}": level for level in range(7)}  # h0 stands for Word's Title style
_FRONT_MATTER = re.compile(r"---[ \t]*\n(\w[\w -]*:.*?)\n---[ \t]*\n", re.DOTALL)


def read_plain(path: Path) -> list[Block]:
    return [Block(read_text(path))]


def read_markdown(path: Path) -> list[Block]:
    """Raw HTML, list numbers and footnotes stay as typed: rendering them would drop words."""
    from markdown_it import MarkdownIt

    text, blocks = read_text(path), []
    if front := _FRONT_MATTER.match(text):
        titles = re.findall(r"^title:(.*)", front[1], re.MULTILINE)
        blocks = [Block(title.strip(" '\""), level=0) for title in titles] + [
            Block(line) for line in front[1].splitlines()
        ]
        text = text[front.end() :]
    parser = MarkdownIt("js-default", {"breaks": True}).disable(["list", "reference", "strikethrough"])
    return blocks + _html_blocks(parser.render(text))


def read_html(path: Path) -> list[Block]:
    return _html_blocks(read_text(path))


def read_word(path: Path) -> list[Block]:
    import mammoth

    converted = mammoth.convert_to_html(
        read_office(path),
        style_map="p[style-name='Title'] => h0:fresh",
        include_embedded_style_map=False,
        convert_image=mammoth.images.img_element(lambda image: {}),
    )
    return _html_blocks(converted.value)


def read_pdf(path: Path) -> list[Block]:
    """One block a page. A PDF has no headings as such, so its bookmarks stand in for them."""
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.ERROR)  # its notes on small repairs name no file
    pdf = pypdf.PdfReader(read_bytes(path))
    if pdf.is_encrypted and not pdf.decrypt(""):
        raise HoplabError("protected by a password. Save a copy without one.")
    texts = {number: _mend(page.extract_text()) for number, page in enumerate(pdf.pages, 1)}
    blank = [str(number) for number, text in texts.items() if not text.strip()]
    if len(blank) == len(texts):
        raise HoplabError("has no text, so it is probably scanned. Run OCR on it first (OCRmyPDF does that).")
    if blank:
        log.warning("%s: no text on page %s (blank, or scanned and in need of OCR).", path, ", ".join(blank))
    bookmarks: dict[int, list[Block]] = {}
    for heading in _bookmarks(pdf, pdf.outline):
        bookmarks.setdefault(heading.page or 0, []).append(heading)
    return [block for page, text in texts.items() for block in _page(text, page, bookmarks.get(page, []))]


READERS: dict[str, Callable[[Path], list[Block]]] = {
    **dict.fromkeys([".txt", ".text", ".rst"], read_plain),
    **dict.fromkeys([".md", ".markdown", ".qmd", ".rmd"], read_markdown),
    **dict.fromkeys([".html", ".htm", ".xhtml"], read_html),
    ".docx": read_word,
    ".pdf": read_pdf,
}


def _mend(text: str) -> str:
    """Undo typesetting: ligatures, and words hyphenated at the end of a line."""
    text = re.sub("[\ufb00-\ufb06]", lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text)
    return well_formed(re.sub(r"(?<=[a-z])[-\xad]\n(?=[a-z])", "", text))


def _bookmarks(pdf: Any, outline: list[Any], level: int = 1) -> Iterator[Block]:
    for item in outline:
        if isinstance(item, list):
            yield from _bookmarks(pdf, item, level + 1)
        elif item.title and (page := pdf.get_destination_page_number(item)) is not None:
            yield Block(str(item.title), level, page + 1)


def _page(text: str, page: int, headings: list[Block]) -> Iterator[Block]:
    """A page, cut at the lines that its bookmarks name. A bookmark that is not found starts where we are."""
    for heading in headings:
        words = r"\s+".join(map(re.escape, heading.text.split()))
        if found := re.search(rf"^[\d. ]{{0,12}}{words} *$", text, re.MULTILINE | re.IGNORECASE):
            above, text = text[: found.start()], text[found.end() :]
            if above.strip().isdecimal():  # the page's number makes no passage on its own
                above, text = "", f"{text}\n\n{above}"
            yield Block(above, page=page)
            heading = Block(found[0], heading.level, page)
        yield heading
    yield Block(text, page=page)


def _html_blocks(html: str) -> list[Block]:
    from bs4 import BeautifulSoup

    with warnings.catch_warnings(action="ignore"):  # it warns when a page looks like XML or a file name
        page = BeautifulSoup(html, "lxml")
    title = page.select_one("head > title")
    return ([Block(title.get_text(), level=1)] if title and not page.h1 else []) + list(_blocks(page))


def _blocks(root: Any) -> Iterator[Block]:
    """Walk an element in reading order. A stack, as careless pages nest deeper than Python can recurse."""
    from bs4 import NavigableString

    words: list[str] = []
    stack = root.contents[::-1]
    while stack:
        node = stack.pop()
        if type(node) is str:
            words.append(node)
        elif node.name is None:  # text; comments and the like are subclasses
            if type(node) is NavigableString:
                verbatim = node.parent and node.parent.name in ("pre", "code")
                words.append(node if verbatim else re.sub(r"\s+", " ", node))
        elif node.name in _HEADINGS:
            yield Block("".join(words))
            yield Block(_inline(node).rstrip("¶ "), _HEADINGS[node.name])
            words = []
        elif node.name == "table" and not node.find(["table", *_HEADINGS]):  # else it only lays out the page
            words.append("\n\n".join(["", *_table_rows(node), ""]))
        elif node.name in ("br", "img"):
            words.append("\n" if node.name == "br" else f" {node.get('alt', '')} ")
        elif node.name not in _NOT_CONTENT:
            gap = ["\n\n"] if node.name in _PARAGRAPHS else []
            stack += gap + node.contents[::-1] + gap
    yield Block("".join(words))


def _inline(element: Any) -> str:
    return " ".join(word for block in _blocks(element) for word in block.text.split())


def _table_rows(table: Any) -> Iterator[str]:
    """Each row as `column: value; ...` where the columns are named, so that it makes sense on its own."""
    rows = [cells for row in table("tr") if (cells := row(["td", "th"]))]
    texts = [[_inline(cell) for cell in row] for row in rows]
    if sum(len(cell.get_text().split()) for row in rows for cell in row) < len(table.get_text().split()):
        caption = _inline(table.caption) if table.caption else ""
        yield caption or _inline(table)  # text outside the cells
    named = len(rows) > 1 and all(cell.name == "th" for cell in rows[0])
    if named and all(len(row) == len(rows[0]) for row in rows):
        for row in texts[1:]:
            pairs = zip(texts[0], row, strict=True)
            yield "; ".join(f"{name}: {value}" if name else value for name, value in pairs if value)
    else:
        yield from (" | ".join(row) for row in texts)
