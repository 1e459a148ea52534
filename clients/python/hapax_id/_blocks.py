from __future__ import annotations

from collections import deque
from operator import length_hint
from time import monotonic
from typing import Any

from ._refill import Refill
from ._servers import HapaxError, Servers

MIN_COUNT, MAX_COUNT = 16, 1_000_000
# A request is for twice as many if the last was less than so many seconds ago, and for half as many after so many.
SOON, LATE = 60, 600


def _parse(reply: Any) -> list[range]:
    blocks = [(int(block["first"]), int(block["count"]), int(block["step"])) for block in reply["blocks"]]
    if not blocks or any(count < 1 or step < 1 for _, count, step in blocks):
        raise ValueError("no blocks")
    return [range(first, first + count * step, step) for first, count, step in blocks]


class Blocks(Refill[list[range]]):
    """A sequence's numbers: the block in use, and the next ones."""

    def __init__(self, servers: Servers, name: str) -> None:
        super().__init__(servers, name)
        self._blocks: deque[range] = deque()
        self._count = MIN_COUNT

    def _advance(self, now: float) -> float | None:
        if not length_hint(self.run):
            if not self._blocks:
                return None
            self.run = iter(self._blocks.popleft())
        if not self._blocks:
            self._fetch_ahead(now)
        return 0

    def _request(self) -> list[range]:
        age = monotonic() - self._granted_at
        if age < SOON and not self._failure:
            self._count = min(self._count * 2, MAX_COUNT)
        elif age > LATE:
            self._count = max(self._count // 2, MIN_COUNT)
        while True:
            try:
                return self._servers.ask("blocks", self._name, {"count": self._count}, _parse)
            except HapaxError as error:
                # Near its end a sequence has less than a whole block.
                if error.code != "EXHAUSTED" or self._count == 1:
                    raise
                self._count //= 2

    def _accept(self, grant: list[range], now: float) -> None:
        self._blocks.extend(grant)
