from __future__ import annotations

import os
import ssl
from collections.abc import Mapping, Sequence
from os import getpid
from time import monotonic, sleep
from typing import Any, Callable
from weakref import WeakSet

from ._blocks import Blocks
from ._refill import Refill
from ._servers import HapaxError, Servers, backoff
from ._windows import Windows


class Generator:
    """A snowflake or a sequence that is issued locally. It is safe under threads and across `fork`."""

    def __init__(self, start: Callable[[], Refill[Any]]) -> None:
        self._start = start
        self._refill = start()
        _generators.add(self)

    def next(self) -> int:
        """The next ID. It waits for a server only when nothing is in hand, or after it has been idle."""
        refill = self._refill
        # A host that forks in C, such as uWSGI, runs none of Python's fork handlers.
        if refill.pid != getpid():
            refill = self._refill = refill.heirs.setdefault(getpid(), self._start())
        with refill.lock:
            if monotonic() < refill.fresh_until:
                for value in refill.run:
                    return value
            return refill.wait_for_id()

    def __reduce__(self) -> str:
        raise TypeError("A copy of a Hapax generator would repeat its IDs. Make a Client in each process.")


_generators: WeakSet[Generator] = WeakSet()


def _disown_all() -> None:
    """A descendant may come to have the pid that its ancestor had."""
    for generator in _generators:
        generator._refill.pid = -1
        generator._refill.heirs.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)


class Client:
    """A client of `hapax serve`. Make one and keep it: it does no I/O until it is used, and needs no closing.

    `timeout` is how many seconds a call waits while no server answers. `tls` is for an authority of your own.
    """

    def __init__(
        self,
        urls: str | Sequence[str],
        *,
        token: str | None = None,
        timeout: float = 5.0,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self._servers = Servers([urls] if isinstance(urls, str) else urls, token, timeout, tls)
        self._generators: dict[tuple[object, ...], Generator] = {}

    def snowflake(self, name: str, *, fields: Mapping[str, int] | None = None) -> Generator:
        """IDs that rise with time. `fields` are the layout's extra ones, such as `{"datacenter": 3}`."""
        own = {field: str(value) for field, value in (fields or {}).items()}
        return self._generator(("snowflake", name, *sorted(own.items())), lambda: Windows(self._servers, name, own))

    def sequence(self, name: str) -> Generator:
        """Numbers from blocks. For a strict or a scoped sequence, use `take`."""
        return self._generator(("sequence", name), lambda: Blocks(self._servers, name))

    def take(self, name: str, count: int = 1, **particulars: object) -> list[str]:
        """IDs of any name, by one request. `particulars` are those of the HTTP API, such as `scope` and `parts`."""

        def parse(reply: Any) -> list[str]:
            if len(reply["ids"]) != count:
                raise ValueError("another count")
            return list(reply["ids"])

        body = {"count": count} | {key: value for key, value in particulars.items() if value is not None}
        deadline = monotonic() + self._servers.timeout
        failures = 0
        while True:
            try:
                return self._servers.ask("ids", name, body, parse)
            except HapaxError as error:
                failures += 1
                pause = backoff(failures)
                if not error.retryable or monotonic() + pause > deadline:
                    raise
            sleep(pause)

    def _generator(self, key: tuple[object, ...], start: Callable[[], Refill[Any]]) -> Generator:
        # With no lock, which a fork could leave held.
        return self._generators.get(key) or self._generators.setdefault(key, Generator(start))
