"""Writes files so that no work is lost: a crash leaves the old content or the new, and never a part."""

from __future__ import annotations

import json
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from asp_policy._errors import PolicyError, error

_ABANDONED_SECONDS = 60


@contextmanager
def replacing(path: str | os.PathLike[str], private: bool = False) -> Iterator[str]:
    """Yields the name of an empty file, which takes the place of `path` if the block ends without error.

    A file keeps its permissions, unless it is `private`: then only its owner may read it.
    """
    name = os.fspath(path)
    target = os.path.realpath(name)  # a link stays a link
    folder, base = os.path.split(target)
    draft = os.path.join(folder, f".{base[:100]}.{os.urandom(6).hex()}.part")
    try:
        mode = _mode_of(name, target)
        if private:
            mode = 0o600
        os.close(
            os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else mode | 0o600)
        )
    except (OSError, ValueError) as problem:
        raise cannot_write(name, problem) from None
    try:
        yield draft
        try:
            _sync(draft, os.O_RDWR)
            if mode is not None:
                os.chmod(draft, mode)
            os.replace(draft, target)
        except OSError as problem:
            raise cannot_write(name, problem) from None
        with suppress(OSError):  # not every system can sync a folder
            _sync(folder, os.O_RDONLY)
    finally:
        with suppress(OSError):
            os.unlink(draft)


@contextmanager
def spooled(path: str) -> Iterator[BinaryIO]:
    """Like `replacing`, for long work. The file has no name until it is whole, so a kill leaves nothing."""
    import glob
    import shutil
    import tempfile

    target = os.path.realpath(path)
    folder, base = os.path.split(target)
    _mode_of(path, target)  # refuses a folder or a device before the work, and not after it
    for draft in glob.glob(glob.escape(os.path.join(folder, f".{base[:100]}.")) + "[0-9a-f]" * 12 + ".part"):
        with suppress(OSError):  # left by a process that was killed in the moment of copying
            if time.time() - os.path.getmtime(draft) > _ABANDONED_SECONDS:
                os.unlink(draft)
    with tempfile.TemporaryFile(dir=folder) as spool:
        yield spool
        spool.seek(0)
        with replacing(path) as draft, open(draft, "wb") as file:
            shutil.copyfileobj(spool, file, 2**20)


def write_file(path: str | os.PathLike[str], data: str | bytes, private: bool = False) -> None:
    """Text is written as UTF-8, with its newlines as they are."""
    content = data.encode("utf-8", "backslashreplace") if isinstance(data, str) else data
    with replacing(path, private) as draft:
        try:
            with open(draft, "wb") as file:
                file.write(content)
        except OSError as problem:
            raise cannot_write(os.fspath(path), problem) from None


def as_path(path: object, what: str) -> str:
    """Checks an argument of a public call."""
    if not isinstance(path, str | os.PathLike):
        raise error("usage", f"{what} must be a string or a path, not {type(path).__name__}")
    return os.fsdecode(path)


def same_file(path: str, other: str | None) -> bool:
    """Whether both exist, and are one file under whatever names."""
    try:
        return other is not None and os.path.samefile(path, other)
    except (OSError, ValueError):
        return False


def refuse_existing(path: str) -> None:
    """For a file that people edit, such as a policy. One that can be made again, a report, is replaced."""
    if os.path.lexists(path):
        raise exists_already(path)


def exists_already(path: str) -> PolicyError:
    advice = "name a new file, or delete that one first"
    return error("file", f"`{path}` exists already, and is never overwritten", advice=advice)


def to_json(data: object) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def cannot_write(name: str, problem: Exception) -> PolicyError:
    cause = getattr(problem, "strerror", None) or str(problem)
    if isinstance(problem, FileNotFoundError):
        cause = "its folder does not exist"
    return error("file", f"cannot write `{name}`: {cause[:1].lower()}{cause[1:]}")


def _mode_of(name: str, target: str) -> int | None:
    try:
        mode = os.stat(target).st_mode
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(mode):
        kind = "a folder" if stat.S_ISDIR(mode) else "a device or a pipe"
        raise error("file", f"cannot write `{name}`: it is {kind}, not a file")
    return stat.S_IMODE(mode)


def _sync(path: str, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
