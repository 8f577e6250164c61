"""Records from CSV, TSV, Excel, JSON, JSON Lines and Python objects, whatever their columns are called.

Values are never retyped: a title such as 007 or NA stays as it was written.
"""

import csv
import datetime
import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from hoplab.corpus import limits
from hoplab.corpus.documents.opening import kind_of, read_lines, read_office, read_text
from hoplab.corpus.text import well_formed
from hoplab.errors import HoplabError

log = logging.getLogger("hoplab")

Rows = Iterator[tuple[str, Any]]  # where a record stands ("line 7"), and the record
HEADER_WITHIN = 30  # how many rows are searched for the header: titles and notes may stand above it

_JSON = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


class Columns:
    """The names that people give to each field, likeliest first. The first field is the one required."""

    def __init__(self, **names: str) -> None:
        self.names = {field: spellings.split() for field, spellings in names.items()}
        self.required = next(iter(names))
        self._found: dict[tuple[Any, ...], dict[str, list[Any]]] = {}

    def find(self, header: Iterable[Any]) -> dict[str, list[Any]]:
        """For each field, the columns that hold it. Case, spaces, numbers and plurals do not count."""
        header = tuple(header)
        if header not in self._found:
            if len(self._found) > 1000:
                self._found.clear()
            keys = [re.sub(r"\([^()]*\)|[\W\d_]", "", str(name).lower()).removesuffix("s") for name in header]
            self._found[header] = {
                field: [c for name in names for c, key in zip(header, keys, strict=True) if key == name]
                for field, names in self.names.items()
            }
        return self._found[header]

    def fit(self, row: Sequence[Any]) -> tuple[int, int]:
        """How much a row looks like the header: (0, 0) unless it names the required field."""
        found = self.find(as_text(cell)[:100] for cell in row)
        if not found[self.required]:
            return 0, 0
        return sum(map(bool, found.values())), sum(bool(as_text(cell)) for cell in row)

    def missing(self, seen: Iterable[Any]) -> HoplabError:
        shown = ", ".join(repr(str(name)[:40]) for name in islice(seen, 12))
        return HoplabError(
            f"no column or field is named {self.required!r} (found {shown or 'nothing'}). "
            "Rename the right one, or add a header row."
        )


def as_text(value: Any) -> str:
    """A cell as text: nothing for a missing value, and 1984 for the 1984.0 of a data frame."""
    if not isinstance(value, str):
        if hasattr(value, "tolist"):
            value = value.tolist()
        if isinstance(value, list | tuple):
            return " ".join(map(as_text, value)).strip()
        if isinstance(value, Mapping | bytes):
            raise HoplabError(f"expected text, but found {repr(value)[:60]}.")
        if value is None or str(value) in ("nan", "<NA>", "NaT"):
            return ""
        value = str(value).removesuffix(".0").removesuffix(" 00:00:00")
    if not value.isascii():  # JSON can spell half an emoji, which no tokenizer accepts
        value = well_formed(value).replace("\N{NO-BREAK SPACE}", " ")
    return value.strip()


def file_rows(path: Path, columns: Columns) -> Rows:
    return READERS[kind_of(path)](path, columns)


def object_rows(source: Any, columns: Columns) -> Rows:
    """The items of a list or any other iterable, a data frame, a `datasets` object or parsed JSON."""
    if hasattr(source, "itertuples"):
        if source.index.name is not None and source.index.name not in source.columns:
            source = source.reset_index()
        source = _records(list(source.columns), source.itertuples(index=False, name=None), columns)
    elif isinstance(source, Mapping):
        source = _unwrap(source, columns)
    elif isinstance(source, str | bytes) or not isinstance(source, Iterable):
        raise HoplabError(f"expected a path, a list or a table of records, but found {repr(source)[:60]}.")
    return ((f"record {number}", item) for number, item in enumerate(source, 1))


def _records(header: list[Any], rows: Iterable[Sequence[Any]], columns: Columns) -> Iterator[dict[Any, Any]]:
    _check_header(header, columns)
    return (dict(zip(header, row, strict=True)) for row in rows)


def _unwrap(source: Mapping[Any, Any], columns: Columns) -> Iterable[Any]:
    """A mapping is one record, a table by columns, a wrapper round the records, or records by name."""
    required = columns.find(source)[columns.required]
    first = source[required[0]] if required else None
    if isinstance(first, Mapping) and all(isinstance(column, Mapping) for column in source.values()):
        return ({name: column.get(row) for name, column in source.items()} for row in first)
    if isinstance(first, list) and not any(isinstance(item, Mapping) for item in first[:1]):
        if all(isinstance(column, list) and len(column) == len(first) for column in source.values()):
            return _records(list(source), zip(*source.values(), strict=True), columns)
        return first if str(required[0]).lower().endswith("s") else [source]  # records, or one's sentences
    if isinstance(first, str):
        return [source]
    lists = [
        name
        for name, value in source.items()
        if isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    ]
    if len(lists) > 1:
        raise HoplabError(f"holds several lists or splits ({', '.join(map(str, lists))}). Give one of them.")
    if lists:
        return source[lists[0]]
    if all(isinstance(value, Mapping) for value in source.values()):
        return source.values()
    raise columns.missing(source)


def _json(path: Path, columns: Columns) -> Rows:
    text = read_text(path).strip()
    try:
        value, end = _JSON.raw_decode(text) if text else ([], 0)
    except json.JSONDecodeError as error:
        raise HoplabError(f"not valid JSON at line {error.lineno}: {error.msg}.") from None
    # Several values in a row are JSON Lines, which `datasets` and pandas often save as .json.
    return object_rows(value, columns) if end == len(text) else _json_lines(path, columns)


def _json_lines(path: Path, columns: Columns) -> Rows:
    for number, line in enumerate(read_lines(path), 1):
        try:
            if not line.isspace():
                yield f"line {number}", _JSON.decode(line)
        except json.JSONDecodeError as error:
            raise HoplabError(
                f"line {number} is not valid JSON ({error.msg}). Put one record on each line."
            ) from None


def _delimited(path: Path, columns: Columns) -> Rows:
    """The delimiter is whichever one makes a header. With one column, commas and semicolons are text."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_DOCUMENT_BYTES))
    lines = read_lines(path)
    top = list(islice(lines, HEADER_WITHIN))
    if not "".join(top).strip():
        return
    options = [
        (next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True)), number, delimiter)
        for number, line in enumerate(top)
        for delimiter in "\t,;|"
    ]
    header, above, delimiter = max(options, key=lambda option: columns.fit(option[0]))
    if not any(columns.fit(header)):
        widest = max((cells for cells, number, _ in options if number == 0), key=len)
        raise columns.missing(widest)
    _check_header(header, columns)
    reader = csv.reader(
        chain(top[above + 1 :], lines), delimiter=delimiter, strict=True, skipinitialspace=True
    )
    line = above + 2
    try:
        for row in reader:
            if any(cell.strip() for cell in row[len(header) :]):
                raise HoplabError(
                    f"line {line} has more cells than the header. Put quotes round text with {delimiter!r}."
                )
            if row != header:  # files joined end to end repeat it
                yield f"line {line}", dict(zip(header, chain(row, [""] * len(header)), strict=False))
            line = above + 2 + reader.line_num
    except csv.Error:
        raise HoplabError(
            f'line {line} has a stray or unclosed quote. Put quotes round the cell, and write "" inside it.'
        ) from None


def _excel(path: Path, columns: Columns) -> Rows:
    """Every sheet that has the header."""
    import openpyxl

    book = openpyxl.load_workbook(read_office(path), read_only=True, data_only=True)
    others = {}
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs record the wrong size, and rows would be lost
        rows = enumerate(([_shown(cell, path) for cell in row] for row in sheet.iter_rows()), 1)
        top = list(islice(rows, HEADER_WITHIN))
        above, header = max(top, key=lambda row: columns.fit(row[1]), default=(0, []))
        if not any(columns.fit(header)):
            others[sheet.title] = header
            continue
        _check_header(header, columns)
        for number, row in chain(top[above:], rows):
            cells = chain(row, [""] * len(header))
            yield f"row {number} of sheet {sheet.title!r}", dict(zip(header, cells, strict=False))
    if len(others) == len(book.worksheets):
        raise columns.missing(filter(None, chain(*others.values())))
    for name in filter(others.get, others):
        log.warning("%s: sheet %r has no %r column, so it was left out.", path, name, columns.required)


def _shown(cell: Any, path: Path) -> str:
    """What a cell shows. Excel stores 15% as 0.15, 007 as 7, and a date without its wording."""
    value, form = cell.value, cell.number_format or ""
    if isinstance(value, datetime.date):
        advice = "To keep your own wording, format the column as Text."
        log.warning("%s: cell %s is a date, read as %s. %s", path, cell.coordinate, as_text(value), advice)
    elif isinstance(value, int | float) and form.endswith("%"):
        return f"{value * 100:g}%"
    elif isinstance(value, int) and set(form) == {"0"}:
        return str(value).zfill(len(form))
    return as_text(value)


def _check_header(header: Sequence[Any], columns: Columns) -> None:
    found = columns.find(header)
    if not found[columns.required]:
        raise columns.missing(header)
    for name in chain(*found.values()):
        if header.count(name) > 1:
            raise HoplabError(f"two columns are named {name!r}. Rename one.")


READERS: dict[str, Callable[[Path, Columns], Rows]] = {
    **dict.fromkeys([".csv", ".tsv"], _delimited),
    **dict.fromkeys([".jsonl", ".ndjson"], _json_lines),
    ".json": _json,
    ".xlsx": _excel,
}
