"""Turns files, as editors on any system save them, into text with plain newlines."""

from __future__ import annotations

import codecs
import os
import re
import stat

from asp_policy._errors import PolicyError, Span, error
from asp_policy._limits import Budget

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
