"""Reads files as text, and writes them so that a crash leaves the old content or the new, never a part."""

from __future__ import annotations

import json
import os
import re
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, BinaryIO

from asp_policy._base.errors import PolicyError, Span, error
from asp_policy._base.limits import Budget

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

STANDARD_INPUT = "standard input"  # its name in messages

_CHUNK = 2**20
_ABANDONED_SECONDS = 60
_BEYOND_ASCII = "[^\0-\x7f\udc80-\udcff]"  # the second range stands for bytes that are not UTF-8


def decoded(data: bytes, code_page: str = "cp1252") -> CharsetMatch | None:
    """Reads valid UTF-8 as UTF-8, UTF-16 and UTF-32 by their byte-order mark, and the rest by the code page.

    The sample is empty, so the library never chooses by how likely a text looks. Left to do so, it misreads
    short names, and a misread name can change a verdict.
    """
    from charset_normalizer import from_bytes

    encodings = ["utf_8", "utf_16", "utf_32", code_page]
    return from_bytes(data, steps=1, chunk_size=0, cp_isolation=encodings, preemptive_behaviour=False).best()


def stray_utf8(data: bytes, match: CharsetMatch) -> int | None:
    """Where bytes that were read as Windows-1252 hold a UTF-8 character, which that reading would garble."""
    found = match.encoding == "cp1252" and re.search(_BEYOND_ASCII, data.decode("utf-8", "surrogateescape"))
    return len(found.string[: found.start()].encode("utf-8", "surrogateescape")) if found else None


def exact_text(data: bytes, file: str, code_page: str = "cp1252") -> str:
    """The text of a file, without its byte-order mark and with its newlines as they are."""
    if data.isascii() and b"\0" not in data:  # which spares a short process a slow import
        return data.decode()
    match = decoded(data, code_page)
    if match is None:
        other = "Windows-1252" if code_page == "cp1252" else code_page
        raise _unreadable(f"this line is not UTF-8, and the file is not {other}", _utf8_start(data), file)
    text = str(match)
    if "\0" in text:
        raise _unreadable("the file is not text: it holds a zero byte", text[: text.index("\0")], file)
    if (at := stray_utf8(data, match)) is not None:
        line = normalise(text[:at]).count("\n") + 1
        cause = f"the file mixes encodings: this character is not UTF-8, but one on line {line} is"
        raise _unreadable(cause, _utf8_start(data), file)
    return text


def decode(data: bytes, file: str, code_page: str = "cp1252") -> str:
    return normalise(exact_text(data, file, code_page))


def normalise(text: str) -> str:
    """Text without a byte-order mark or a closing Ctrl-Z, and with LF for every newline."""
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return text.removesuffix("\x1a\n").rstrip("\x1a")


def read_file(path: str | os.PathLike[str], limit_bytes: int, budget: Budget | None = None) -> str:
    """The text of a file or a pipe. A pipe is waited for as long as the budget allows."""
    return decode(_read_path(os.fspath(path), limit_bytes, budget or Budget()), os.fspath(path))


def read_input(path: str, limit_bytes: int, budget: Budget) -> tuple[bytes, str]:
    """The bytes of a file, or for `-` of standard input, with the name that messages give them."""
    if path != "-":
        return _read_path(path, limit_bytes, budget), path
    if sys.stdin is None or sys.stdin.closed:
        raise error("file", "cannot read standard input: it is closed")
    try:
        descriptor = sys.stdin.fileno()
    except OSError:  # the host program has put a stream in memory in its place
        data = getattr(sys.stdin, "buffer", sys.stdin).read(limit_bytes + 1)
        if len(data) > limit_bytes:
            raise too_large(STANDARD_INPUT, limit_bytes) from None
        return data.encode() if isinstance(data, str) else data, STANDARD_INPUT
    return _read_descriptor(descriptor, STANDARD_INPUT, limit_bytes, budget), STANDARD_INPUT


def _read_path(name: str, limit_bytes: int, budget: Budget) -> bytes:
    # Opening a named pipe would otherwise wait for a writer, with no deadline.
    flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
    try:
        descriptor = os.open(name, flags)
    except (OSError, ValueError) as problem:
        raise cannot_read(name, problem) from None
    try:
        return _read_descriptor(descriptor, name, limit_bytes, budget)
    finally:
        os.close(descriptor)


def _read_descriptor(descriptor: int, name: str, limit_bytes: int, budget: Budget) -> bytes:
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
                return bytes(data)
            data += chunk
            if len(data) > limit_bytes:
                raise too_large(name, limit_bytes)
    except OSError as problem:
        raise cannot_read(name, problem) from None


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


def _utf8_start(data: bytes) -> str:
    """The text before the first byte that is not UTF-8."""
    return re.split("[\udc80-\udcff]", data.decode("utf-8", "surrogateescape"), maxsplit=1)[0]


def _unreadable(cause: str, before: str, file: str) -> PolicyError:
    before = normalise(before)
    span = Span(file, before.count("\n") + 1, len(before) - before.rfind("\n"))
    return error("encoding", cause, span, "save the file as UTF-8")


def cannot_read(name: str, problem: Exception) -> PolicyError:
    cause = getattr(problem, "strerror", None) or str(problem)
    if isinstance(problem, FileNotFoundError):
        cause = "there is no such file"
    return error("file", f"cannot read `{name}`: {cause.lower()}")


@contextmanager
def replacing(path: str | os.PathLike[str], private: bool = False, new: bool = False) -> Iterator[str]:
    """Yields the name of an empty file, which takes the place of `path` if the block ends without error.

    A file keeps its permissions, unless it is `private`: then only its owner may read it.
    A `new` file never replaces one.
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
            if new:
                open(name, "x").close()  # claims the name, which may have been taken since it was checked
            os.replace(draft, target)
        except FileExistsError:
            raise exists_already(name) from None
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


def write_file(
    path: str | os.PathLike[str], data: str | bytes, private: bool = False, new: bool = False
) -> None:
    """Text is written as UTF-8, with its newlines as they are."""
    content = data.encode("utf-8", "backslashreplace") if isinstance(data, str) else data
    with replacing(path, private, new) as draft:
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
