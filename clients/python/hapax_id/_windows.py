from __future__ import annotations

import math
import re
import secrets
import socket
from collections.abc import Mapping
from operator import length_hint
from time import monotonic
from typing import Any, NamedTuple

from ._refill import Refill
from ._servers import HapaxError, Servers

# How far a burst may run ahead of the clock before it is paced, in seconds.
MAX_LEAD = 1.0


class Window(NamedTuple):
    """In the order of KEYS."""

    base: int
    tick_step: int
    step: int
    per_tick: int
    tick_ms: int
    now_tick: int
    first_tick: int
    last_tick: int
    spare_ticks: int


KEYS = ("base", "tickStep", "step", "perTick", "tickMs", "nowTick", "firstTick", "lastTick", "spareTicks")


def _parse(reply: Any) -> Window:
    return Window(*(int(reply[key]) for key in KEYS))


class Windows(Refill[Window]):
    """A snowflake's ticks. Clocks only choose among those of the window, each of which is entered once."""

    def __init__(self, servers: Servers, name: str, fields: Mapping[str, str]) -> None:
        super().__init__(servers, name)
        self._fields = fields
        self._window: Window | None = None
        self._tick = self._renew_after = -1
        self._borrowed_at = -math.inf

    def _advance(self, now: float) -> float | None:
        window = self._window
        if window is None:
            return None
        tick_length = window.tick_ms / 1000
        passed = int((now - self._granted_at) / tick_length)
        clock, limit = window.now_tick + passed, window.last_tick - window.spare_ticks
        if max(clock, self._tick) > self._renew_after:
            self._fetch_ahead(now)
        if clock > limit and (grace := self._grace_left(now)) > 0:
            return grace
        wanted = min(clock, limit)
        tick = max(wanted, self._tick if length_hint(self.run) else self._tick + 1, window.first_tick)
        if tick > window.last_tick:
            return None
        if tick != self._tick:
            pace = self._borrowed_at + tick_length - now
            if pace > 0 and (tick - clock) * tick_length > MAX_LEAD:
                return pace
            is_borrowed = self._tick >= window.first_tick and tick > wanted
            if is_borrowed:
                self._borrowed_at = now
            # At random, so that `id % shards` is even at low traffic.
            start = 0 if is_borrowed else secrets.randbelow(window.per_tick)
            first = window.base + tick * window.tick_step
            # In this order, an interrupt can neither let a tick be entered again nor leave it the last one's run.
            self.run = iter(())
            self._tick = tick
            self.run = iter(range(first + start * window.step, first + window.per_tick * window.step, window.step))
        self.fresh_until = self._granted_at + (passed + 1) * tick_length
        return 0

    def _request(self) -> Window:
        holder = re.sub(r"[^!-~]", "?", f"{socket.gethostname()[:100]}:{self.pid}")
        body: dict[str, Any] = {"holder": holder, "fields": self._fields}
        with self.lock:
            if self._tick >= 0:
                body["aboveTick"] = self._tick
            if self._window:
                body["extend"] = {"base": str(self._window.base), "lastTick": self._window.last_tick}
        deadline = monotonic() + self._servers.timeout
        try:
            window = self._servers.ask("windows", self._name, body, _parse)
            if monotonic() < deadline:
                return window
        except HapaxError:
            if monotonic() < deadline:
                raise
        # The process may have been frozen meanwhile, so that outcome tells nothing of now.
        return self._servers.ask("windows", self._name, body, _parse)

    def _accept(self, grant: Window, now: float) -> None:
        old = self._window
        if old and old.base == grant.base and old.last_tick + 1 == grant.first_tick:
            grant = grant._replace(first_tick=old.first_tick)
        self._window = grant
        start = max(grant.now_tick, grant.first_tick, self._tick)
        self._renew_after = start + (grant.last_tick - grant.spare_ticks - start) // 3
        self.fresh_until = now
