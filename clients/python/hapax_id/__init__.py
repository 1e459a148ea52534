"""Unique IDs that never repeat, issued locally from a Hapax service."""

from ._client import Client, Generator
from ._servers import HapaxError

__all__ = ["Client", "Generator", "HapaxError"]
