"""The table of docs/your-documents.md."""

from doc_tables.common import markdown

from hoplab.corpus import limits


def input_limits() -> str:
    rows = {
        "A JSON Lines, CSV or TSV file, which is read row by row": f"{limits.MAX_FILE_BYTES / 1e9:g} GB",
        "Any other file, or one line of those": f"{limits.MAX_DOCUMENT_BYTES / 1e6:g} MB",
        "A passage": f"{limits.MAX_PASSAGE_CHARS:,} characters",
        "A question": f"{limits.MAX_QUESTION_CHARS:,} characters",
    }
    return markdown([{"Input": what, "Limit": limit} for what, limit in rows.items()])
