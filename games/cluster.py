"""Servants on a Dask cluster. Each is a child process of a worker, just as it would be here.

A servant's process belongs to a station, which is a result that Dask holds. So Dask ends it when
the client is gone. When its worker dies it is built elsewhere, from its last state.
"""

import contextlib
import functools
import hashlib
import importlib.metadata
import logging
import pickle
import queue
import re
import threading
import time
import weakref
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from arena.games.errors import InputError, RunError, require, summary
from arena.games.servants import CLUSTER, Failed, Maker, Process, Servant, Site, opened
from arena.games.tracebacks import Trace

_ADDRESS = re.compile(r"((tcp|tls)://)?(\[[\w:.%]+\]|[\w.-]+):\d{1,5}")
_CONNECT_SECONDS, _CENSUS_SECONDS, _RETRIES = 10, 2.0, 2
_RULES_FROM = "open_spiel", "gymnasium", "pettingzoo"
_DASK_LOGGERS = "distributed", "distributed.client"
"""They print the tracebacks of errors that are raised as well."""
_STATE = pickle.dumps(("state", ()))


@contextlib.contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Inside it, CLUSTER is the one whose scheduler has this address."""
    if address is None:
        yield
        return
    if not _ADDRESS.fullmatch(address):
        raise InputError(f"a cluster is written as tcp://HOST:PORT, not {address!r}")
    require("distributed", "cluster", "--cluster")
    import distributed

    with contextlib.ExitStack() as stack:
        for logger in map(logging.getLogger, _DASK_LOGGERS):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        try:
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, OverflowError, RuntimeError, TypeError) as error:
            problem = f"cannot reach a Dask scheduler at {address}: {summary(error)}"
            raise InputError(problem) from None
        stack.callback(CLUSTER.reset, CLUSTER.set(Cluster(stack.enter_context(client))))
        yield


class Cluster(Site):
    """It places servants itself, since Dask would move their tasks away from their processes."""

    is_foreign = True

    def __init__(self, client: Any) -> None:
        self._client, self._counted = client, -_CENSUS_SECONDS
        self.finished: queue.SimpleQueue[_Stationed] = queue.SimpleQueue()
        self.servants: weakref.WeakSet[_Stationed] = weakref.WeakSet()
        self.threads: dict[str, int] = {}
        """By worker."""
        self._shared: tuple[bytes, Any] = b"", None
        self._is_empty = False
        self.room()

    def room(self) -> int:
        """Workers come and go, as under a batch system. Without any, this waits."""
        while time.monotonic() > self._counted + _CENSUS_SECONDS:
            with _reported():
                threads = self._client.nthreads()
            if threads:
                has_changed, self.threads = threads != self.threads, threads
                self._counted = time.monotonic()
                if has_changed:
                    self._spread_out()
            else:
                if not self._is_empty:
                    logging.getLogger("arena").warning("waiting for the cluster to have a worker")
                time.sleep(0.2)
            self._is_empty = not threads
        return sum(self.threads.values())

    def hire(self, make: Maker, *arguments: object) -> Servant:
        servant = _Stationed(self, make, pickle.dumps((make, arguments)))
        servant.move(self._roomiest(make))
        self.servants.add(servant)
        return servant

    def ready(self, busy: Collection["_Stationed"]) -> list[Servant]:
        self.room()
        try:
            servant = self.finished.get(timeout=_CENSUS_SECONDS)
        except queue.Empty:
            return []
        return [servant] if servant in busy and servant.is_ready else []

    def submit(self, *call: object, **options: object) -> Any:
        with _reported():
            return self._client.submit(*call, pure=False, **options)

    def shared(self, data: bytes) -> Any:
        """Sent once for all who are told the same, such as the entrants with their weights."""
        if data != self._shared[0]:
            self._shared = data, self.submit(bytes, data)
        return self._shared[1]

    def _load(self, make: Maker) -> Counter[str]:
        """Servants of different kinds take turns, so each kind may fill the cluster."""
        return Counter(servant.home for servant in self.servants if servant.make is make)

    def _roomiest(self, make: Maker) -> str:
        load = self._load(make)
        return min(self.threads, key=lambda worker: load[worker] / self.threads[worker])

    def _spread_out(self) -> None:
        """Away from workers that are gone, and from crowded ones to any that has a free thread."""
        for make in {servant.make for servant in self.servants}:
            load = self._load(make)
            for servant in [each for each in self.servants if each.make is make]:
                if load[servant.home] > self.threads.get(servant.home, 0):
                    home = self._roomiest(make)
                    if servant.home not in self.threads or load[home] < self.threads[home]:
                        load.update({servant.home: -1, home: 1})
                        servant.move(home)


class _Stationed(Servant):
    def __init__(self, cluster: Cluster, make: Maker, recipe: bytes) -> None:
        self._cluster, self.make, self._recipe = cluster, make, recipe
        self._turn, self._told, self._state = 0, b"", b""
        self._request: Any = None
        """Until it is answered."""

    @property
    def is_ready(self) -> bool:
        return bool(self._future.done())

    def move(self, home: str) -> None:
        self.home = home
        self._station = self._cluster.submit(Station, self._recipe, version(), workers=[home])
        if self._request:
            self._send()

    def ask(self, method: str, *arguments: object) -> None:
        self._request, self._is_told = pickle.dumps((method, arguments)), False
        self._send()

    def tell(self, method: str, *arguments: object) -> None:
        self._request, self._is_told = self._cluster.shared(pickle.dumps((method, arguments))), True
        self._send()

    def _send(self) -> None:
        has_state, finished = hasattr(self.make, "restore"), self._cluster.finished
        restore = self._state and pickle.dumps(("restore", (opened(self._state),)))
        call = self._station, self._turn, self._told, restore, self._request, has_state
        self._future = self._cluster.submit(
            Station.serve, *call, workers=[self.home], retries=_RETRIES
        )
        if not has_state:  # The others are awaited in turn.
            self._future.add_done_callback(lambda _: finished.put(self))

    def answer(self) -> Any:
        replies, patience = None, _CENSUS_SECONDS
        while not replies:
            with _reported(), contextlib.suppress(TimeoutError):
                replies = self._future.result(patience)
            if not replies:
                patience *= 1.5  # A large answer may take long to come.
                self._cluster.room()
        request, self._request = self._request, None
        answer = opened(replies[0])
        self._turn, self._state = self._turn + 1, replies[1]
        self._told = request if self._is_told else self._told
        return answer

    def dismiss(self) -> None:
        self._cluster.servants.discard(self)
        self._station = self._future = None


class Station:
    def __init__(self, recipe: bytes, wanted: str) -> None:
        self._recipe, self._wanted, self._lock = recipe, wanted, threading.Lock()
        self._process: Process | None = None
        self._turn = -1
        """The request that its process is ready for."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Station, (self._recipe, self._wanted)

    def serve(
        self, turn: int, told: bytes, restore: bytes, request: bytes, has_state: bool
    ) -> tuple[bytes, bytes]:
        if version() != self._wanted:
            problem = "a worker has other versions of Arena or of its games' libraries"
            refusal = Failed(InputError, f"{problem}; install the same everywhere", Trace())
            return pickle.dumps(refusal), b""
        with self._lock:
            is_behind, self._turn = self._turn != turn, -1
            if is_behind:
                self._process = Process(self._recipe)
                for past in filter(None, (told, restore)):
                    if isinstance(pickle.loads(reply := self._relay(past)), Failed):
                        return reply, b""
            replies = self._relay(request), self._relay(_STATE) if has_state else b""
            self._turn = turn + 1
            return replies

    def _relay(self, request: bytes) -> bytes:
        assert self._process
        self._process.child.send(request)
        return self._process.child.result()  # type: ignore[no-any-return]


@functools.cache
def version() -> str:
    """Of all that decides how a game goes."""
    package = Path(importlib.import_module("arena").__path__[0])
    total = hashlib.sha256(repr(list(map(importlib.metadata.version, _RULES_FROM))).encode())
    for name in ("games", "agents", "leagues"):
        for path in sorted((package / name).rglob("*.py")):
            total.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return total.hexdigest()


@contextlib.contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except RunError:
        raise
    except Exception as error:  # Dask has many kinds, and passes on those of its workers.
        raise RunError(f"the cluster failed: {summary(error)}") from None
