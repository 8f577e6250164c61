"""Requests to Ollama and OpenAI-compatible endpoints: a few at a time, patient, and plain about failure."""

import json
import os
import random
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from time import sleep
from typing import Any, TypeVar

from hoplab.errors import HoplabError
from hoplab.models import cache as disk
from hoplab.models.endpoints import Endpoint, locate

T = TypeVar("T")
ATTEMPTS = 7  # when rate-limited; the waits between them add up to about a minute
BUSY = (429, 500, 502, 503, 504, 529)
LONGEST_WAIT = 60.0
BATCH = 32  # texts in one request for embeddings
LOOPBACK = ("localhost", "127.0.0.1", "[::1]", "0.0.0.0")  # never reached through a proxy


class Rejected(HoplabError):
    """An endpoint answered with an error. `said` is its own explanation."""

    def __init__(self, message: str, status: int = 0, said: str = "", wait: float | None = None) -> None:
        super().__init__(message)
        self.status, self.said, self.wait = status, said, wait


def concurrency() -> int:
    """How many requests may be open at one endpoint."""
    return max(1, int(_setting("HOPLAB_CONCURRENCY", 4)))


def window() -> int:
    """The tokens of prompt and reply that a chat model is taken to hold. Ollama is told to allow as many."""
    return int(_setting("HOPLAB_CONTEXT", 8192))


def timeout() -> float:
    return _setting("HOPLAB_TIMEOUT", 300)


def _setting(variable: str, default: float) -> float:
    text = os.environ.get(variable, "").strip() or str(default)
    if not text.replace(".", "", 1).isdecimal() or not float(text):
        raise HoplabError(f"{variable} must be a number above 0, such as {default}, not {text!r}.")
    return float(text)


def request(endpoint: Endpoint, action: Callable[[Any], T]) -> T:
    """Run `action` on the endpoint's client: an `ollama.Client`, or else an `httpx.Client`.

    A busy server is asked again after longer and longer waits. The request keeps its place meanwhile,
    so that the other threads slow down too.
    """
    with _gate(endpoint.url, concurrency()):
        for attempt in range(ATTEMPTS - 1):
            try:
                return _attempt(endpoint, action)
            except Rejected as error:
                broken = error.status == 500 and attempt >= 2  # an internal error seldom goes away
                if error.status not in BUSY or broken or "insufficient_quota" in error.said:
                    raise
                wait = 2**attempt * random.uniform(0.75, 1.25) if error.wait is None else error.wait
                sleep(min(wait, LONGEST_WAIT))
        return _attempt(endpoint, action)


def _attempt(endpoint: Endpoint, action: Callable[[Any], T]) -> T:
    import httpx

    endpoint.key()  # a missing key is reported before anything is sent
    start = "Start it with `ollama serve`" if endpoint.kind == "ollama" else "Start the server"
    try:
        return action(_client(endpoint, timeout()))
    except (httpx.ReadTimeout, httpx.WriteTimeout):
        problem = f"gave no reply in {timeout():g} seconds. Restart it, or raise HOPLAB_TIMEOUT if it is slow"
    except (httpx.TransportError, httpx.InvalidURL, ConnectionError):
        problem = f"cannot be reached, or hung up. {start}, or correct {endpoint.pairs[0][0]} or the @URL"
    except (httpx.DecodingError, ValueError, LookupError, TypeError, AttributeError):
        problem = f"did not reply as an {endpoint.kind} server does. Check the address and the model's name"
    # Raised out here, so that no traceback carries the request and its headers along.
    raise HoplabError(f"The server of {endpoint.model} at {endpoint.url} {problem}.")


_making = threading.Lock()
_gates: dict[tuple[str, int], threading.Semaphore] = {}


def _gate(url: str, places: int) -> threading.Semaphore:
    with _making:
        return _gates.setdefault((url, places), threading.Semaphore(places))


@cache
def _client(endpoint: Endpoint, seconds: float) -> Any:
    import httpx

    settings: dict[str, Any] = {
        "timeout": httpx.Timeout(seconds, connect=min(seconds, 10), pool=None),
        "follow_redirects": False,
        "mounts": {f"all://{host}": None for host in LOOPBACK},
        "auth": lambda outgoing: _finish(endpoint, outgoing),
        "event_hooks": {"response": [lambda response: _check(endpoint, response)]},
    }
    if endpoint.kind == "openai":
        return httpx.Client(base_url=endpoint.url, **settings)
    import ollama

    return ollama.Client(endpoint.url, **settings)


def _finish(endpoint: Endpoint, outgoing: Any) -> Any:
    """The last word on a request: it carries its endpoint's own key or none, and forbids Ollama to cut.

    Left alone, Ollama's client sends OLLAMA_API_KEY to any host, and its server drops the start of a long
    prompt and answers fluently. The client has no arguments for either.
    """
    import httpx

    body = outgoing.content
    if endpoint.kind == "ollama" and outgoing.url.path.endswith("/api/chat"):
        body = json.dumps({**json.loads(body), "truncate": False, "shift": False}).encode()
    headers = {k: v for k, v in outgoing.headers.items() if k not in ("authorization", "content-length")}
    if key := endpoint.key():
        headers["authorization"] = f"Bearer {key}"
    method, url, extensions = outgoing.method, outgoing.url, outgoing.extensions
    return httpx.Request(method, url, headers=headers, content=body, extensions=extensions)


def _check(endpoint: Endpoint, response: Any) -> None:
    if response.is_success:
        return
    status, wait = response.status_code, response.headers.get("retry-after", "")
    response.read()
    # A server that refuses a key may quote part of it, so its words are not repeated.
    said = "" if status in (401, 403) else " ".join(endpoint.scrub(response.text).split())[:400]
    said = "".join(filter(str.isprintable, said))
    message = f"{endpoint.model} at {endpoint.url}: {_advice(endpoint, status, said)} (HTTP {status} {said}"
    seconds = float(wait) if wait.replace(".", "", 1).isdecimal() else None
    raise Rejected(message.rstrip() + ")", status, said, seconds)


def _advice(endpoint: Endpoint, status: int, said: str) -> str:
    if status < 400:
        return "the server redirects elsewhere, and hoplab does not follow. Name the final address."
    if status in (401, 403):
        return f"{'the key was refused' if endpoint.key() else 'a key is needed'}. {endpoint.key_advice()}"
    if status == 404 and endpoint.kind == "ollama":
        return (
            f"there is no such model. Run `ollama pull {endpoint.model}`; `ollama list` shows what there is."
        )
    if status == 404:
        return "there is no such model or path. Check the name, and that the address ends as in /v1."
    if status == 429:
        return (
            "too many requests, or no quota left. Wait, or lower HOPLAB_CONCURRENCY; finished calls are kept."
        )
    if status == 413 or (status == 400 and "context" in said.lower()):
        fix = (
            "Shorten it" if endpoint.embeddings else "Shorten it, or set HOPLAB_CONTEXT to the model's window"
        )
        return f"the text is longer than the model's window, and was not cut. {fix}."
    return "the request failed. See the server's log, and run again: finished calls are kept."


def identity(endpoint: Endpoint) -> str:
    """What decides a remote model's replies. Ollama gives a digest of its weights, template and settings."""
    return _digest(endpoint) if endpoint.kind == "ollama" else f"openai:{endpoint.model}@{endpoint.url}"


@cache
def _digest(endpoint: Endpoint) -> str:
    """With the server away, the digest last seen stands, so that cached calls still serve."""
    name = f"ollama:{endpoint.model}"
    tagged = endpoint.model if ":" in endpoint.model.rpartition("/")[2] else f"{endpoint.model}:latest"
    try:
        models = request(endpoint, lambda client: client.list().models)
    except HoplabError:
        models = []  # if a call is needed after all, it will say what is wrong
    for model in models:
        if str(model.model).lower() == tagged.lower() and model.digest:
            disk.put("digests", {name: model.digest.encode()})
            return f"{name}@{model.digest[:12]}"
    seen = disk.get("digests", [name])
    return f"{name}@{seen[name].decode()[:12] if seen else endpoint.url}"


def embed(name: str, texts: Sequence[str]) -> list[list[float]]:
    """One vector for each text, as the server gives it. A text past the model's window is an error."""
    endpoint = locate(name, embeddings=True)
    batches = [list(texts[start : start + BATCH]) for start in range(0, len(texts), BATCH)]
    with ThreadPoolExecutor(concurrency()) as pool:
        done = pool.map(lambda batch: request(endpoint, lambda c: _embed(endpoint, c, batch)), batches)
        return [vector for vectors in done for vector in vectors]


def _embed(endpoint: Endpoint, client: Any, texts: list[str]) -> list[list[float]]:
    if endpoint.kind == "ollama":
        vectors = client.embed(endpoint.model, texts, truncate=False).embeddings
    else:
        body = {"model": endpoint.model, "input": texts, "encoding_format": "float"}
        rows = client.post("embeddings", json=body).json()["data"]
        vectors = [row["embedding"] for row in sorted(rows, key=lambda row: row.get("index", 0))]
    if len(vectors) != len(texts) or len(set(map(len, vectors))) != 1 or not vectors[0]:
        raise ValueError("not one vector for each text")
    return [[float(value) for value in vector] for vector in vectors]
