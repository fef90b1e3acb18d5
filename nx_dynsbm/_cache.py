"""Keep compiled code on disk, for as long as no source file of the package changes.

A kernel holds the code of all that it calls, so its own file says nothing about whether it is
stale. Each entry is a file of its own, which processes may read and write side by side.
"""

import hashlib
import os
import shutil
import sys
import uuid
from pathlib import Path


def source_digest(package: Path) -> str:
    """A hash of the names and contents of a package's source files."""
    digest = hashlib.sha256()
    for path in sorted(package.rglob("[!.]*.py")):
        digest.update(path.relative_to(package).as_posix().encode())
        digest.update(_checksum(path.read_bytes()))
    return digest.hexdigest()


class Store:
    """Bytes by key, in the folder of one `edition` under `root`. It may raise `OSError`."""

    def __init__(self, root: Path, edition: str) -> None:
        # Several versions of Python may share an installation, and must not evict each other.
        self._prefix = f"kernels.{sys.implementation.cache_tag}."
        self._folder = root / (self._prefix + _short_name(edition))

    def read(self, key: str) -> bytes | None:
        """What was written, or None if it is damaged, as machine code must never be."""
        stored = (self._folder / f"{_short_name(key)}.nbc").read_bytes()
        checksum, data = stored[:32], stored[32:]
        return data if checksum == _checksum(data) else None

    def write(self, key: str, data: bytes) -> None:
        """Add an entry, and delete those of other editions."""
        for folder in self._folder.parent.glob(f"{self._prefix}*"):
            if folder != self._folder:
                shutil.rmtree(folder, ignore_errors=True)
        self._folder.mkdir(parents=True, exist_ok=True)
        draft = self._folder / uuid.uuid4().hex[:16]
        try:
            draft.write_bytes(_checksum(data) + data)
            os.replace(draft, self._folder / f"{_short_name(key)}.nbc")
        finally:
            draft.unlink(missing_ok=True)


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def _short_name(text: str) -> str:
    return _checksum(text.encode()).hex()[:20]
