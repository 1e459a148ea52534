from __future__ import annotations

import math
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from time import monotonic
from typing import Generic, TypeVar

from ._servers import HapaxError, Servers, backoff, unavailable

Grant = TypeVar("Grant")

# How long calls wait for a request that they could do without.
GRACE = 1.0


class Refill(ABC, Generic[Grant]):
    """What one process has in hand of one name, and one request at a time for more. `lock` guards all of it."""

    def __init__(self, servers: Servers, name: str) -> None:
        self.pid = os.getpid()
        # What replaces it in a child, by pid, so that the child's threads agree on one with no lock.
        self.heirs: dict[int, Refill[Grant]] = {}
        self.lock = threading.Lock()
        # Until `fresh_until`, what is left of `run` may be issued with no more thought.
        self.run: Iterator[int] = iter(())
        self.fresh_until = math.inf
        self._servers = servers
        self._name = name
        self._changed = threading.Condition(self.lock)
        self._is_fetching = False
        self._failure: HapaxError | None = None
        self._failures = 0
        self._granted_at = self._rest_until = self._grace_until = -math.inf

    @abstractmethod
    def _advance(self, now: float) -> float | None:
        """Gives 0 once `run` holds an ID for this time, or seconds to wait, or None with nothing in hand."""

    @abstractmethod
    def _request(self) -> Grant:
        """Runs without the lock."""

    @abstractmethod
    def _accept(self, grant: Grant, now: float) -> None: ...

    def wait_for_id(self) -> int:
        began = monotonic()
        while True:
            now = monotonic()
            pause = self._advance(now)
            if pause == 0:
                return next(self.run)
            if pause is None:
                self._fetch_ahead(now)
                if self._failure and not self._failure.retryable and not self._is_fetching:
                    raise HapaxError(*self._failure.args)
                pause = max(began, self._granted_at) + self._servers.timeout - now
                if pause <= 0:
                    late = unavailable(f"No server answered within {self._servers.timeout} s. Check them.")
                    raise HapaxError(*(self._failure or late).args)
                if not self._is_fetching:
                    pause = min(pause, self._rest_until - now)
            self._changed.wait(pause)

    def _fetch_ahead(self, now: float) -> None:
        if self._is_fetching or now < self._rest_until:
            return
        is_known_down = self._failure is not None and now < self._rest_until + self._servers.timeout
        try:
            threading.Thread(target=self._fetch, name=f"hapax {self._name}", daemon=True).start()
        except RuntimeError as error:
            # As in an `atexit` function, where what is in hand is still good.
            self._fail(HapaxError("CLOSED", f"No thread could be started to ask for IDs: {error}."))
            return
        self._is_fetching = True
        self._grace_until = -math.inf if is_known_down else math.inf

    def _grace_left(self, now: float) -> float:
        """The grace runs from the first call that needs it: the process may have been frozen since the request."""
        self._grace_until = min(self._grace_until, now + GRACE)
        return self._grace_until - now

    def _fetch(self) -> None:
        try:
            grant = self._request()
        except Exception as error:
            with self.lock:
                self._fail(error if isinstance(error, HapaxError) else HapaxError("INVALID_OPTION", repr(error)))
        else:
            with self.lock:
                self._failure, self._failures, self._granted_at = None, 0, monotonic()
                self._accept(grant, self._granted_at)
                self._end_fetch()

    def _fail(self, failure: HapaxError) -> None:
        self._failure = failure
        self._failures += 1
        self._rest_until = monotonic() + (backoff(self._failures) if failure.retryable else 1.0)
        self._end_fetch()

    def _end_fetch(self) -> None:
        self._is_fetching = False
        self._grace_until = -math.inf
        self._changed.notify_all()
