"""Keeps a large policy's program on disk, so that the next process need not read it again.

An entry is named by a hash of all that it depends on, so it is never stale, only no longer asked for. It is
renamed into place whole and carries a checksum. Whatever goes wrong here, the policy is simply read.
"""

from __future__ import annotations

import dataclasses
import io
import os
import pickle
import sys
from contextlib import suppress
from fractions import Fraction
from functools import cache
from hashlib import sha256
from operator import attrgetter
from time import monotonic
from typing import Any

import clingo

from asp_policy._base.errors import PolicyError
from asp_policy._base.files import write_file
from asp_policy._base.limits import Budget, collector_paused
from asp_policy._model.load_options import PLAIN, LoadOptions
from asp_policy._model.loading import read_model
from asp_policy._model.program import Program
from asp_policy._syntax.includes import survey
from asp_policy._syntax.source import Source

_HEADER = b"asppolicy program 1\n"
_SUFFIX = ".program"
_MOST_BYTES = 500 * 2**20  # in the whole folder
_MOST_FILES = 100
_OUR_DATA = ("asp_policy._syntax.", "asp_policy._model.", "asp_policy._base.errors")


def program_of(source: Source, budget: Budget, options: LoadOptions = PLAIN) -> Program:
    path = _path_for(source, budget, options)
    if path and (program := _read(path)):
        return program
    started = monotonic()
    with collector_paused():
        program = Program(read_model(source, budget, options), budget)
        # Storing takes about half as long as reading did, and must not cost the query its answer.
        if path and budget.remaining() > 5 * (monotonic() - started):
            with suppress(PolicyError, OSError, RecursionError, pickle.PickleError):
                if path == _path_for(source, budget, options):  # no included file has changed meanwhile
                    _write(path, program)
    return program


def _folder() -> str | None:
    """None if the cache is off, or if another user could put something in it."""
    folder = os.environ.get("ASPPOLICY_CACHE")
    if folder == "off":
        return None
    if not folder:
        home = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME")
        folder = os.path.join(home or os.path.expanduser(os.path.join("~", ".cache")), "asppolicy")
    os.makedirs(folder, 0o700, exist_ok=True)
    status = os.stat(folder)
    return None if os.name != "nt" and (status.st_uid != os.geteuid() or status.st_mode & 0o022) else folder


def _path_for(source: Source, budget: Budget, options: LoadOptions) -> str | None:
    try:
        if (folder := _folder()) is None:
            return None
        files = survey(source, budget, options.include_path)
        # The files' names count too, since diagnostics quote them.
        contents = [(path, sha256(text.encode()).hexdigest()) for path, text in files.texts.items()]
        key = repr((_version(), budget.memory_mb, contents, options))
    except (OSError, ValueError):
        return None
    return os.path.join(folder, sha256(key.encode()).hexdigest() + _SUFFIX) if files.whole else None


def _version() -> list[object]:
    """The package's version is not enough, as a checkout changes under one."""
    package = os.path.dirname(os.path.dirname(__file__))
    found: list[object] = [sys.version, clingo.__version__]
    for folder in "_base", "_syntax", "_model":
        with os.scandir(os.path.join(package, folder)) as entries:
            files = sorted((entry.name, entry.stat()) for entry in entries if entry.is_file())
        found += [(name, status.st_size, status.st_mtime_ns) for name, status in files]
    return found


def _checksum(path: str, payload: bytes) -> bytes:
    return _HEADER + sha256(os.path.basename(path).encode() + payload).digest()


@collector_paused()
def _read(path: str) -> Program | None:
    try:
        with open(path, "rb") as file:
            checksum, payload = file.read(len(_HEADER) + 32), file.read()
        program = _Reader(io.BytesIO(payload)).load() if checksum == _checksum(path, payload) else None
    except Exception:  # a damaged pickle can raise anything
        return None
    with suppress(OSError):
        os.utime(path)
    return program if isinstance(program, Program) else None


def _write(path: str, program: Program) -> None:
    buffer = io.BytesIO()
    _Writer(buffer, pickle.HIGHEST_PROTOCOL).dump(program)
    write_file(path, _checksum(path, buffer.getvalue()) + buffer.getvalue())
    with os.scandir(os.path.dirname(path)) as entries:
        ours = [(entry.stat(), entry.path) for entry in entries if _is_entry(entry.name)]
    total = 0
    for count, (status, old) in enumerate(sorted(ours, key=lambda pair: -pair[0].st_mtime_ns)):
        total += status.st_size
        if count >= _MOST_FILES or (count and total > _MOST_BYTES):
            os.unlink(old)


def _is_entry(name: str) -> bool:
    """Also one that a killed process left half written."""
    return name.lstrip(".")[64:].startswith(_SUFFIX)


class _Writer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """A frozen dataclass is several times quicker to build from its fields than to restore."""
        kind: type = type(value)
        fields = _fields(kind)
        return (kind, fields(value)[1:]) if fields else NotImplemented


@cache
def _fields(kind: type) -> Any:
    if dataclasses.is_dataclass(kind):
        return attrgetter("__class__", *(field.name for field in dataclasses.fields(kind)))
    return None


class _Reader(pickle.Unpickler):
    """Builds our plain data, and calls nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("fractions", "Fraction"):
            return Fraction
        found = super().find_class(module, name) if module.startswith(_OUR_DATA) and "." not in name else None
        if found is Program or (isinstance(found, type) and _fields(found) and found.__module__ == module):
            return found
        raise pickle.UnpicklingError(name)
