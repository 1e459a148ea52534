from __future__ import annotations

import http.client
import json
import re
import secrets
import ssl
from collections.abc import Sequence
from typing import Any, Callable, TypeVar
from urllib.parse import SplitResult, quote, urlsplit

Answer = TypeVar("Answer")

# A silent server gets at least a quarter of a call's time, however many others there are.
MAX_SHARES = 4


class HapaxError(Exception):
    """Branch on `code`. With `retryable`, the same call may succeed later."""

    def __init__(self, code: str, message: str, retryable: bool = False) -> None:
        # All three, so that it survives the pickling of multiprocessing and Celery.
        super().__init__(code, message, retryable)
        self.code = code
        self.message = message
        self.retryable = retryable

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def unavailable(message: str) -> HapaxError:
    return HapaxError("STORE_UNAVAILABLE", message, True)


def backoff(failures: int) -> float:
    """Seconds to rest after so many failures in a row, with jitter."""
    return min(0.05 * (1 << min(failures, 5)), 1.0) * (0.5 + secrets.randbelow(500) / 1000)


def _parse_url(text: str) -> SplitResult:
    if re.fullmatch(r"https?://([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?(/[\w.~%/-]*)?", text, re.ASCII | re.IGNORECASE):
        return urlsplit(text.rstrip("/"))
    # The text may hold a password.
    fix = 'give one such as "http://localhost:4272", with no credentials and no query.'
    raise HapaxError("INVALID_OPTION", f"A URL is not valid: {fix}")


class Servers:
    """The servers of one store. Each request has a connection of its own, so a fork shares none."""

    def __init__(self, urls: Sequence[str], token: str | None, timeout: float, tls: ssl.SSLContext | None) -> None:
        if not urls:
            raise HapaxError("INVALID_OPTION", "urls is empty: give a server's URL, or several.")
        if token is not None and not re.fullmatch(r"[!-~]+", token):
            raise HapaxError("INVALID_OPTION", "token is not valid: give visible ASCII, with no space or line end.")
        if not 0 < timeout <= 3600:
            raise HapaxError("INVALID_OPTION", f"timeout is {timeout!r}: give seconds, above 0 and up to 3600.")
        self.timeout = timeout
        self._urls = [_parse_url(url) for url in urls]
        has_tls = any(url.scheme == "https" for url in self._urls)
        self._tls = tls or (ssl.create_default_context() if has_tls else None)
        self._headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        # At random at first, so that a fleet spreads over the servers.
        self._current = secrets.randbelow(len(urls))

    def ask(self, route: str, name: str, body: dict[str, Any], parse: Callable[[Any], Answer]) -> Answer:
        """Tries each server once. Every try asks for new IDs, so one that is given up leaves only a gap."""
        # A URL cannot have . or .. as a segment.
        path = f"/v1/{route}/{'~' if name in ('.', '..') else ''}{quote(name, safe='')}"
        text = json.dumps(body, default=str)
        failures: list[HapaxError] = []
        first = self._current
        for tried in range(len(self._urls)):
            self._current = index = (first + tried) % len(self._urls)
            url = self._urls[index]
            status = 0
            try:
                status, reply = self._post(url, path, text)
                if status == 200:
                    return parse(json.loads(reply))
                error = json.loads(reply)["error"]
                failures.append(HapaxError(error["code"], error["message"], error["retryable"]))
            except (OSError, http.client.HTTPException, ValueError, LookupError, TypeError) as cause:
                reason = f"its reply, of status {status}, is not one of Hapax" if status else repr(cause)
                failures.append(unavailable(f"The server at {url.geturl()} failed: {reason}. Check it and the URL."))
                continue
            # After a 409, another server may still have numbers in hand.
            if status < 500 and status != 409:
                raise failures[-1]
        raise next((failure for failure in failures if failure.retryable), failures[-1])

    def _post(self, url: SplitResult, path: str, body: str) -> tuple[int, bytes]:
        timeout = self.timeout / min(len(self._urls) + 1, MAX_SHARES)
        connection = (
            http.client.HTTPSConnection(url.netloc, timeout=timeout, context=self._tls)
            if url.scheme == "https"
            else http.client.HTTPConnection(url.netloc, timeout=timeout)
        )
        try:
            connection.request("POST", url.path + path, body.encode(), self._headers)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()
