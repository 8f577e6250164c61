"""A small sequence-to-sequence model, such as flan-t5, run by CTranslate2 with 8-bit weights.

The model is converted once, into the cache folder. Running it needs neither torch nor transformers.
"""

import math
import shutil
import subprocess
import sys
import threading
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from hoplab.corpus.text import well_formed
from hoplab.errors import HoplabError
from hoplab.files import cache_folder
from hoplab.models import hub
from hoplab.models.calls import record
from hoplab.models.devices import choose_device, keeping_threads
from hoplab.models.replies import Reply, remembered
from hoplab.models.windows import load_tokenizer

WINDOW = 512  # tokens: what such models were trained on, unless their tokenizer says otherwise
GREEDY = {"beam_size": 1, "length_penalty": 0, "return_scores": True, "max_input_length": 0}
LOOKALIKES = dict(zip("łŁøØđĐðÐıħþÞ‐‑‒−", "lLoOdDdDihtT----", strict=True))  # no accent to take off
CONVERSION = """
import sys, ctranslate2.converters, transformers
source, target = sys.argv[1:]
ctranslate2.converters.TransformersConverter(source).convert(target, quantization="int8", force=True)
transformers.AutoTokenizer.from_pretrained(source).save_pretrained(target)
"""


class Seq2Seq:
    """Making one is cheap: the tokenizer and the weights load when they are first needed."""

    def __init__(self, name: str, device: str = "auto") -> None:
        self.name, self.device = name, device
        self._loading = threading.Lock()
        self._loaded: Any = None
        self._spellings: dict[str, str] = {}

    @cached_property
    def identity(self) -> str:
        return f"{hub.checksum(hub.find(self.name))} int8 {self._place['device']}"

    @cached_property
    def window(self) -> int:
        stated = hub.read_json(self._folder / "tokenizer_config.json").get("model_max_length", WINDOW)
        return int(stated) if stated < 1e6 else WINDOW  # "no limit" is written as a huge number

    def count_tokens(self, text: str) -> int:
        """Without the one token that ends every prompt."""
        return len(self._tokenizer.encode(self._spell(text), add_special_tokens=False).ids)

    def generate(self, operator: str, prompt: str, max_tokens: int = 64) -> Reply:
        """The greedy reply, with its tokens' probabilities. Records one call under the name `operator`."""
        self._tokens(prompt)
        reply = remembered([self.identity, prompt, max_tokens], lambda: self._greedy(prompt, max_tokens))
        record(reply.as_call(operator, self.name, prompt))
        return reply

    def alternatives(self, prompt: str, count: int, max_tokens: int) -> Reply:
        """Complete each of the `count` likeliest first tokens. The prompt is encoded only once for them all.

        The first is the greedy reply. Nothing is recorded: the caller says which of them it took.
        """
        key = [self.identity, prompt, max_tokens, count]
        return remembered(key, lambda: self._branch(prompt, count, max_tokens))

    def _greedy(self, prompt: str, max_tokens: int) -> Reply:
        source = self._tokens(prompt)
        steps: list[Any] = []
        tokens = self._run(source, max_tokens, callback=steps.append).hypotheses[0]
        pieces, before = [], ""
        for length, step in enumerate(steps[: len(tokens)], 1):
            text = self._tokenizer.decode([step.token_id for step in steps[:length]])
            pieces.append((text[len(before) :], math.exp(step.log_prob)))
            before = text
        text, ended = self._decode(tokens, prompt, source), len(tokens) < max_tokens
        return Reply(text, len(source.ids), len(tokens) + ended, tuple(pieces), cut_off=not ended)

    def _branch(self, prompt: str, count: int, max_tokens: int) -> Reply:
        source = self._tokens(prompt)
        result = self._run(source, max_tokens, return_alternatives=True, num_hypotheses=count)
        texts = [self._decode(tokens, prompt, source) for tokens in result.hypotheses]
        odds = tuple(zip(texts, map(math.exp, result.scores), strict=True))
        written = sum(len(tokens) + 1 for tokens in result.hypotheses)
        return Reply(texts[0], len(source.ids), written, alternatives=odds)

    def _run(self, source: Any, max_tokens: int, **options: Any) -> Any:
        """One prompt at a time: on a CPU a batch is no faster, and a reply never depends on its company."""
        settings = {**GREEDY, "max_decoding_length": max_tokens, **options}
        return self._translator().translate_batch([source.tokens], **settings)[0]

    def _tokens(self, prompt: str) -> Any:
        source = self._tokenizer.encode(self._spell(prompt))
        if len(source.ids) > self.window:
            raise HoplabError(
                f"The prompt has {len(source.ids):,} tokens and {self.name} reads at most {self.window}. "
                "Shorten it, or choose a model with a longer window, such as one served by Ollama."
            )
        return source

    def _spell(self, text: str) -> str:
        """Swap each letter that the vocabulary lacks for a plain one (Dvořák, Dvorák). Offsets are kept."""
        if text.isascii():
            return text
        for letter in set(text) - self._spellings.keys():
            known = letter.isspace() or self._tokenizer.token_to_id(letter) is not None
            plain = LOOKALIKES.get(letter) or unicodedata.normalize("NFD", letter)[0]
            self._spellings[letter] = plain if plain.isascii() and not known else letter
        return well_formed("".join(map(self._spellings.__getitem__, text)))

    def _decode(self, tokens: Sequence[str], prompt: str, source: Any) -> str:
        """A reply that copies a span of the prompt gets that span's own letters back, in any script."""
        ids = [self._tokenizer.token_to_id(token) or 0 for token in tokens]
        known = source.ids
        for start in range(len(known) - len(ids)) if ids else ():
            if known[start : start + len(ids)] == ids:
                span = prompt[source.offsets[start][0] : source.offsets[start + len(ids) - 1][1]]
                return " ".join(span.split())
        return str(self._tokenizer.decode(ids)).strip()

    @cached_property
    def _folder(self) -> Path:
        return converted(self.name)

    @cached_property
    def _tokenizer(self) -> Any:
        return load_tokenizer(self._folder / "tokenizer.json")

    @cached_property
    def _place(self) -> dict[str, Any]:
        """CTranslate2 runs on CUDA and on the CPU, which also serves where torch has another kind of GPU."""
        kind, _, number = choose_device(self.device).partition(":")
        if kind == "cuda":
            import ctranslate2

            if ctranslate2.get_cuda_device_count():
                return {"device": "cuda", "device_index": int(number or 0)}
        return {"device": "cpu"}

    def _translator(self) -> Any:
        import ctranslate2

        with self._loading:
            if self._loaded is None:
                # T5's activations overflow 16-bit floats, so all that is not int8 stays float32.
                kinds = ctranslate2.get_supported_compute_types(**self._place)
                kind = "int8_float32" if "int8_float32" in kinds else "float32"
                self._loaded = keeping_threads(
                    ctranslate2.Translator, str(self._folder), compute_type=kind, **self._place
                )
        return self._loaded


def converted(name: str) -> Path:
    """The folder of the model's 8-bit copy. It appears whole or not at all, and one process makes it."""
    folder = cache_folder() / "models" / f"ctranslate2-{hub.checksum(hub.find(name))}"
    if not folder.is_dir():
        from filelock import FileLock

        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():
                _convert(name, folder.with_suffix(".draft")).rename(folder)
    return folder


def _convert(name: str, draft: Path) -> Path:
    """In a process of its own, so that torch's memory, threads and warnings stay out of this one."""
    command = [sys.executable, "-c", CONVERSION, str(hub.find(name)), str(draft)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        shutil.rmtree(draft, ignore_errors=True)
        cause = done.stderr.strip().rpartition("\n")[2][:200] or f"exit status {done.returncode}"
        raise HoplabError(
            f"{name} could not be prepared as a reader ({cause}). Check that memory and the disk have room, "
            "and that it is a sequence-to-sequence model such as google/flan-t5-base."
        )
    return draft
