"""`map` over a Ray cluster. The workers run the same functions as this machine, and share no files with it."""

import os
import socket
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from hoplab.errors import HoplabError
from hoplab.files import code_checksum
from hoplab.models.devices import choose_device

Item = TypeVar("Item")
Result = TypeVar("Result")

RETRIES = 5  # how often an item is given out again after its worker died

_joined: set[str] = set()  # the address that this process connected to
_held: dict[str, Callable[[Any], Any]] = {}  # on a worker: the function in use, with the index that it holds


@dataclass(frozen=True)
class Cluster:
    """A running Ray cluster that this machine is a node of. A worker has one core, and a GPU if this one does."""

    address: str
    device: str = "auto"

    @property
    def gpu(self) -> bool:
        return choose_device(self.device).startswith("cuda")

    @property
    def workers(self) -> int:
        """How many items the cluster can work on at once."""
        kind = "GPU" if self.gpu else "CPU"
        if not (count := int(_connect(self.address).cluster_resources().get(kind, 0))):
            raise HoplabError(f"The cluster at {self.address} has no {kind}. Add nodes, or change --device.")
        return count

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """`function` of each item, in order. The function, with all that it holds, goes to each node once."""
        ray, ahead = _connect(self.address), 4 * self.workers
        task = ray.remote(num_gpus=int(self.gpu), max_retries=RETRIES, max_calls=0)(_work)
        job = (uuid.uuid4().hex, code_checksum(), [ray.put(function)])  # in a list, it is fetched on demand
        waiting: deque[Any] = deque()
        try:
            for item in items:
                waiting.append(task.remote(*job, item))
                if len(waiting) > ahead:
                    yield ray.get(waiting.popleft())
            while waiting:
                yield ray.get(waiting.popleft())
        except ray.exceptions.RayError as error:
            cause = str(getattr(error, "cause", error)).strip()
            raise HoplabError(f"A worker of the cluster at {self.address} failed: {cause}") from error
        finally:
            for unwanted in waiting:
                ray.cancel(unwanted)


def _work(job: str, code: str, function: list[Any], item: Any) -> Any:
    import ray

    if job not in _held:
        if code != code_checksum():
            raise HoplabError("its copy of hoplab differs from this one. Install the same on every node.")
        os.environ["HOPLAB_THREADS"] = "1"  # the node's other cores have workers of their own
        _held.clear()
        _held[job] = ray.get(function[0])
    return _held[job](item)


def _connect(address: str) -> Any:
    """Ray, connected. It never starts a cluster, and sends no usage reports."""
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) > 65535:
        raise HoplabError(
            f"A cluster's address is HOST:PORT, as `ray start --head` prints it, not {address!r}."
        )
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ImportError as error:
        raise HoplabError("A cluster needs Ray, an optional extra. Run: pip install ray") from error
    if ray.is_initialized():
        if address not in {*_joined, ray.get_runtime_context().gcs_address}:
            raise HoplabError(
                f"Ray is connected to another cluster than {address}. Call ray.shutdown() first."
            )
        return ray
    try:
        # Ray itself would try a dead address for minutes.
        socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
        ray.init(address, logging_level="error", log_to_driver=False)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise HoplabError(
            f"Could not join a Ray cluster at {address}: {error}. Run `ray start --head` on one machine, "
            "and `ray start --address HOST:PORT` on the others and on this one."
        ) from error
    _joined.clear()
    _joined.add(address)
    return ray
