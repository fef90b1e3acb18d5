"""One .npz file of named arrays and a JSON header: written whole, and read with distrust."""

import json
import math
import os
import secrets
import shutil
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import DTypeLike, NDArray

from .._memory import require_memory

FORMAT, VERSION = "nx-dynsbm", 1

FilePath = str | os.PathLike[str]
Shape = tuple[int | None, ...]
"""None allows any length."""

_DEFLATE_RATIO = 1032
"""Deflate cannot shrink anything by more."""
_BYTES_PER_JSON_BYTE = 30


def write_archive(path: FilePath, header: dict[str, Any], arrays: Mapping[str, NDArray]) -> None:
    """Replace the file at `path`, or leave it as it was."""
    header = {"format": FORMAT, "version": VERSION, "arrays": list(arrays), **header}
    text = json.dumps(header, separators=(",", ":"))
    members = {"header": np.frombuffer(text.encode("ascii"), np.uint8), **arrays}
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:50]}.{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            _write_members(file, members)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def _write_members(file: BinaryIO, arrays: Mapping[str, NDArray]) -> None:
    # numpy.savez_compressed has no quick level of compression, and takes longer than a fit.
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            # Sampled rates are noise to a compressor.
            archive.compresslevel = int(array.dtype != np.float32)
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, np.ascontiguousarray(_narrow(array)), (1, 0), False)


def _narrow(array: NDArray) -> NDArray:
    if array.dtype.kind != "i":
        return array
    low, high = int(array.min(initial=0)), int(array.max(initial=0))
    return array.astype(np.min_scalar_type(min(low, -high - 1) if low else high))


def require(condition: Any, fault: str) -> None:
    """Refuse the file that is being read, unless `condition` holds."""
    if not condition:
        raise ValueError(fault)


class Archive:
    """An open file. An array is checked against what is expected of it before it is allocated."""

    def __init__(self, members: zipfile.ZipFile, size: int) -> None:
        self._members, self._size = members, size
        require("header.npy" in members.namelist(), "it is not a saved result")
        text = self.array("header", np.uint8, (None,), _BYTES_PER_JSON_BYTE)
        self.header: dict[str, Any] = json.loads(text.tobytes())
        ours = isinstance(self.header, dict) and self.header.get("format") == FORMAT
        require(ours, "it is not a saved result")
        version = self.field("version", int)
        require(
            version <= VERSION,
            f"it has version {version} of the format, and this release reads up to version "
            f"{VERSION}. Upgrade nx-dynsbm",
        )
        require(version >= 1, f"there is no version {version} of the format")

    def __contains__(self, name: str) -> bool:
        # The header has a checksum, which the zip file's own list of members lacks.
        return name in self.field("arrays", list)

    def field(self, name: str, *kinds: type) -> Any:
        """Return an entry of the header, which must be of one of these types."""
        require(name in self.header, f"its header lacks {name!r}")
        require(type(self.header[name]) in kinds, f"{name!r} in its header is of the wrong type")
        return self.header[name]

    def integers(self, name: str, dtype: DTypeLike, shape: Shape, low: int, end: int) -> NDArray:
        """Return an array of integers from `low` up to `end`, which must fit `dtype`."""
        array = self._read(name, "iu", shape, np.dtype(dtype).itemsize)
        inside = not array.size or low <= int(array.min()) <= int(array.max()) < end
        require(inside, f"{name!r} has values out of range")
        return array.astype(dtype)

    def array(self, name: str, dtype: DTypeLike, shape: Shape, room: int = 8) -> NDArray:
        """Return an array of this kind, if there is `room` for so many more bytes an entry."""
        return self._read(name, np.dtype(dtype).kind, shape, room).astype(dtype, casting="equiv")

    def _read(self, name: str, kinds: str, shape: Shape, room: int) -> NDArray:
        require(f"{name}.npy" in self._members.namelist(), f"it lacks the array {name!r}")
        entry = self._members.getinfo(f"{name}.npy")
        known = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        require(known, f"{name!r} is compressed by another method than deflate")
        with self._members.open(entry) as member:
            require(npy.read_magic(member) == (1, 0), f"{name!r} is not in version 1.0 of .npy")
            found, fortran, dtype = npy.read_array_header_1_0(member)
            require(dtype.kind in kinds, f"{name!r} is of type {dtype}")
            fits = len(found) == len(shape) and all(
                length >= 0 and wanted in (None, length)
                for length, wanted in zip(found, shape, strict=True)
            )
            require(fits, f"{name!r} has the shape {found}, which does not fit the rest")
            entries = math.prod(found)
            size, held = entries * dtype.itemsize, entry.file_size - member.tell()
            most = _DEFLATE_RATIO * min(entry.compress_size, self._size)
            require(size == held <= most, f"{name!r} declares {size:,} bytes that it does not hold")
            require_memory(size + room * entries, f"its array {name!r}", "Use a larger machine")
            values = np.frombuffer(member.read(size), dtype)
        return values.reshape(found, order="F" if fortran else "C")


@contextmanager
def read_archive(path: FilePath) -> Iterator[Archive]:
    """Open a file. Whatever is then found wrong with it raises a `ValueError` that names it."""
    with open(path, "rb") as file:
        try:
            require(zipfile.is_zipfile(file), "it is not a saved result, or it is cut short")
            with zipfile.ZipFile(file) as members:
                yield Archive(members, os.fstat(file.fileno()).st_size)
        except ImportError:
            raise
        # zipfile, zlib, numpy, json and each type of value have their own errors for bad input.
        except Exception as error:
            fault = error if type(error) is ValueError else f"it is damaged ({error!r:.200})"
            raise ValueError(f"Cannot load {os.fspath(path)}: {fault}.") from error
