"""Reads files as text, and writes them so that a crash leaves the old content or the new, never a part."""

from __future__ import annotations

import codecs
import json
import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from asp_policy._base.errors import PolicyError, Span, error
from asp_policy._base.limits import Budget

# UTF-32 comes first, because its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_UTF8_CHARACTER = rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}"
# What Western text lacks and other code pages are full of: bytes that Windows-1252 leaves undefined,
# runs of accented letters, and its rare symbols within a word.
_OTHER_CODE_PAGE = (
    rb"[\x81\x8d\x8f\x90\x9d]|[\xc0-\xff]{4}|[\x82-\x90\x98-\x9f\xa1-\xff]{5}"
    rb"|[\x82\x83\x86-\x89\x8e\x98\x9f](?<=[a-z].)|[\x84\xa4-\xa6\xb1\xb3\xb9\xbe](?<=[a-z].)[a-z]"
)
_SAVE_AS_UTF8 = "save the file as UTF-8"
_CHUNK = 2**20

_ABANDONED_SECONDS = 60


def decode(data: bytes, file: str) -> str:
    """The text of a file in UTF-8, UTF-16, UTF-32 or Windows-1252."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None) or _unmarked_utf16(data)
    try:
        text = normalise(data.decode(encoding or "utf-8"))
    except UnicodeDecodeError as problem:
        if encoding:
            cause = f"the file starts as {encoding.upper()}, but this line is not"
            raise _unreadable(cause, data[: problem.start].decode(encoding), file) from None
        text = normalise(_decode_western(data, problem.start, file))
    if "\0" in text:
        raise _unreadable("the file is not text: it holds a zero byte", text[: text.index("\0")], file)
    return text


def normalise(text: str) -> str:
    """Text without a byte-order mark or a closing Ctrl-Z, and with LF for every newline."""
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return text.removesuffix("\x1a\n").rstrip("\x1a")


def read_file(path: str | os.PathLike[str], limit_bytes: int, budget: Budget | None = None) -> str:
    """The text of a file or a pipe. A pipe is waited for as long as the budget allows."""
    name = os.fspath(path)
    # Opening a named pipe would otherwise wait for a writer, with no deadline.
    flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
    try:
        descriptor = os.open(name, flags)
    except FileNotFoundError:
        raise error("file", f"cannot read `{name}`: there is no such file") from None
    except (OSError, ValueError) as problem:
        raise _cannot_read(name, problem) from None
    try:
        return read_descriptor(descriptor, name, limit_bytes, budget or Budget())
    finally:
        os.close(descriptor)


def read_descriptor(descriptor: int, name: str, limit_bytes: int, budget: Budget) -> str:
    data = bytearray()
    try:
        status = os.fstat(descriptor)
        if stat.S_ISDIR(status.st_mode):
            raise error("file", f"cannot read `{name}`: it is a folder, not a file")
        if status.st_size > limit_bytes:
            raise too_large(name, limit_bytes)
        while True:
            if not stat.S_ISREG(status.st_mode):
                _wait_for_data(descriptor, budget)
            chunk = os.read(descriptor, _CHUNK)
            if not chunk:
                return decode(bytes(data), name)
            data += chunk
            if len(data) > limit_bytes:
                raise too_large(name, limit_bytes)
    except OSError as problem:
        raise _cannot_read(name, problem) from None


def too_large(name: str, limit_bytes: int) -> PolicyError:
    limit = f"{limit_bytes // 2**20} MB" if limit_bytes % 2**20 == 0 else f"{limit_bytes:,} bytes"
    return error("too-large", f"`{name}` is too large: the limit is {limit}")


def span_at(text: str, offset: int, file: str, length: int = 1) -> Span:
    """The place of `length` characters at `offset`, cut off at the end of their line."""
    start = text.rfind("\n", 0, offset) + 1
    end = text.find("\n", offset)
    end = len(text) if end < 0 else end
    line = text.count("\n", 0, start) + 1
    return Span(file, line, offset - start + 1, min(length, end - offset), text[start:end])


def _wait_for_data(descriptor: int, budget: Budget) -> None:
    import select

    budget.check()
    if os.name == "nt":  # which can wait only for sockets
        return
    while not select.select([descriptor], [], [], max(0.0, min(budget.remaining(), 60.0)))[0]:
        budget.check()


def _unmarked_utf16(data: bytes) -> str | None:
    """Mostly ASCII text in UTF-16 has a zero in every other byte."""
    even, odd = data[0:4096:2], data[1:4096:2]
    for encoding, high, low in (("utf-16-le", odd, even), ("utf-16-be", even, odd)):
        if high.count(0) * 2 > len(high) and low.count(0) * 10 < len(low):
            return encoding
    return None


def _decode_western(data: bytes, first_bad: int, file: str) -> str:
    if b"\0" in data:
        cause, offset = "the file is not text: it holds a zero byte", data.index(b"\0")
    elif re.search(_UTF8_CHARACTER, data):
        cause, offset = "this line is not UTF-8, though other parts of the file are", first_bad
    elif foreign := re.search(_OTHER_CODE_PAGE, data):
        cause, offset = "this line is in neither UTF-8 nor Windows-1252", foreign.start()
    else:
        return data.decode("cp1252")
    raise _unreadable(cause, data[:offset].decode("utf-8", "replace"), file)


def _unreadable(cause: str, before: str, file: str) -> PolicyError:
    before = normalise(before)
    span = Span(file, before.count("\n") + 1, len(before) - before.rfind("\n"))
    return error("encoding", cause, span, _SAVE_AS_UTF8)


def _cannot_read(name: str, problem: Exception) -> PolicyError:
    cause = getattr(problem, "strerror", None) or str(problem)
    return error("file", f"cannot read `{name}`: {cause.lower()}")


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
