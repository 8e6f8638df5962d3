"""Reads a text file of any size as blocks of whole lines, in UTF-8 and with plain newlines."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from asp_policy._base.files import decoded
from asp_policy._base.limits import MAX_FACTS_BYTES

BLOCK_BYTES = 6 * 2**20
SAMPLE_BYTES = 2**18  # what is guessed about a file rests on this much of it, whatever the size of a block

# A zero stands in for what could not be decoded, so that its line can be told from the rest.
SPOILT = "\0"
UNREADABLE = (
    "the row has a zero byte or bytes that are not UTF-8, or is longer than "
    f"{MAX_FACTS_BYTES // 2**20} MB (save the file as UTF-8)"
)
codecs.register_error("asppolicy.spoil", lambda problem: (SPOILT, problem.end))


class Blocks:
    def __init__(self, stream: BinaryIO, head: bytes, size: int | None) -> None:
        """`head` is the stream's first SAMPLE_BYTES, which have been read."""
        self._stream, self._size, self._read = stream, size, len(head)
        # A byte-order mark is four bytes or two. More of the head might end within a character.
        marks = (match.encoding for size in (4, 2) if (match := decoded(head[:size])))
        wide = next((name for name in marks if name in ("utf_32", "utf_16")), None)
        self._decoder = codecs.getincrementaldecoder(wide)("asppolicy.spoil") if wide else None
        self._blocks = self._whole_lines(head)
        first = b"".join(self._blocks) if len(head) < SAMPLE_BYTES else next(self._blocks, b"")
        first = first.removeprefix(codecs.BOM_UTF8)
        self._blocks = chain([first], self._blocks)
        self.sample = first.decode()

    def __iter__(self) -> Iterator[bytes]:
        """The sample comes first. Each block ends with a newline."""
        return self._blocks

    @property
    def share(self) -> float | None:
        return min(1.0, self._read / self._size) if self._size else None

    def _whole_lines(self, data: bytes) -> Iterator[bytes]:
        rest, overlong = b"", False
        while data:
            if self._decoder:
                data = self._decoder.decode(data).encode()
            # A carriage return at the very end may be half of a line end.
            end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
            if end:
                start = len(re.match(rb"[^\r\n]*", data)[0]) if overlong else 0  # type: ignore[index]
                yield self._clean(b"".join([rest, memoryview(data)[start:end]]))
                rest, overlong = data[end:], False
            elif not overlong:
                rest += data
                if overlong := len(rest) > MAX_FACTS_BYTES:
                    rest = rest[:100] + SPOILT.encode()
            data = self._stream.read(BLOCK_BYTES)
            self._read += len(data)
        if self._decoder:
            rest += self._decoder.decode(b"", final=True).encode()
        if rest := rest.rstrip(b"\x1a"):
            yield self._clean(rest + b"\n")

    def _clean(self, block: bytes) -> bytes:
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if block.isascii() or ((match := decoded(block)) and match.encoding == "utf_8"):
            return block
        return b"\n".join(line if line.isascii() else _in_utf8(line) for line in block.split(b"\n"))


def _in_utf8(line: bytes) -> bytes:
    """Line by line, so that what a row says depends neither on other rows nor on where blocks end."""
    match = decoded(b" " + line)  # after a space, no line is taken to start with a byte-order mark
    return (str(match)[1:] if match else line.decode("utf-8", "asppolicy.spoil")).encode()
