"""A model reads only so many tokens. Longer text is cut into windows, so that none of it is lost."""

from itertools import pairwise
from math import ceil
from pathlib import Path

from tokenizers import Tokenizer

from hoplab.corpus.text import well_formed
from hoplab.errors import HoplabError
from hoplab.models import hub


def load_tokenizer(path: Path) -> Tokenizer:
    """The tokenizer in a file, told neither to pad nor to cut."""
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # the library raises nothing more specific
        raise HoplabError(f"{path} cannot be read ({error}). Fetch the model again.") from error
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def tokenizer_of(folder: Path) -> Tokenizer:
    """A model's tokenizer. Only an older model, which has no tokenizer.json, needs transformers for it."""
    if (folder / "tokenizer.json").is_file():
        return load_tokenizer(folder / "tokenizer.json")
    if not any(folder.glob("vocab.*")) and not any(folder.glob("*.model")):
        raise HoplabError(f"{folder} holds no tokenizer. Name the folder that a whole model was saved to.")
    from transformers import AutoTokenizer

    with hub.loading(folder):
        return AutoTokenizer.from_pretrained(folder, trust_remote_code=False).backend_tokenizer


def count_tokens(tokenizer: Tokenizer, text: str) -> int:
    return len(tokenizer.encode(well_formed(text), add_special_tokens=False))


def windows(tokenizer: Tokenizer, text: str, room: int) -> list[str]:
    """The text in about equal pieces of at most `room` tokens, cut between words where it can be."""
    tokens = tokenizer.encode(text, add_special_tokens=False)
    if len(tokens) <= room or len(text) == 1:
        return [text]
    offsets, count = tokens.offsets, ceil(len(tokens) / room)
    cuts = {_word_start(text, offsets[len(offsets) * n // count][0]) for n in range(1, count)}
    inner = sorted(cut for cut in cuts if 0 < cut < len(text)) or [len(text) // 2]
    # A piece can come out a token or two longer once it stands alone, so each is checked again.
    pieces = (text[start:end] for start, end in pairwise([0, *inner, len(text)]))
    return [window for piece in pieces for window in windows(tokenizer, piece, room)]


def _word_start(text: str, position: int) -> int:
    space = text.rfind(" ", max(0, position - 30), position + 1)
    return space if space > 0 else position
