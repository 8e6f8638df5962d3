"""Opens a file of cases, whatever its format."""

from __future__ import annotations

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import replace
from typing import BinaryIO

from asp_policy._base.errors import error
from asp_policy._base.files import STANDARD_INPUT, cannot_read
from asp_policy._batch.blocks import SAMPLE_BYTES, Blocks
from asp_policy._batch.chunks import Chunk, Source
from asp_policy._batch.naming import Names

_OTHER_FORMATS = {
    b"PK\x03\x04": ("a workbook or a zip archive", "save it as CSV"),
    b"\xd0\xcf\x11\xe0": ("an Excel workbook", "save it as CSV"),
    b"\x1f\x8b": ("compressed", "unpack it into a pipe, and give - as the file"),
}


def open_source(path: str, names: Names, resources: ExitStack, as_lines: bool) -> Source:
    """`-` is standard input. `as_lines` says that lines of CSV can be written as they stand."""
    file = STANDARD_INPUT if path == "-" else path
    try:
        stream: BinaryIO = sys.stdin.buffer if path == "-" else resources.enter_context(open(path, "rb"))  # noqa: SIM115
        is_file = path != "-" and os.path.isfile(path)
        if not is_file:  # a column may have to be read twice, which a pipe does not allow
            pipe, stream = stream, resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(pipe, stream)
        size = stream.seek(0, os.SEEK_END)
        stream.seek(0)
        source = _source(stream, file, size, is_file, names, as_lines)
    except OSError as problem:
        raise cannot_read(file, problem) from None

    def again() -> Iterator[Chunk]:
        place = stream.tell()
        stream.seek(0)
        yield from _source(stream, file, size, is_file, deepcopy(names), as_lines).chunks  # warns only once
        stream.seek(place)

    return replace(source, chunks=_guarded(source.chunks, file), again=lambda: _guarded(again(), file))


def _source(stream: BinaryIO, file: str, size: int, is_file: bool, names: Names, as_lines: bool) -> Source:
    head, extension = stream.read(SAMPLE_BYTES), os.path.splitext(file)[1].lower()
    if head.startswith(b"PAR1\x15") or extension == ".parquet":
        import polars as pl

        from asp_policy._batch.frames import frame_source

        if not is_file:
            raise error("file", f"`{file}` is Parquet, which cannot be read from a pipe")
        scan = pl.scan_parquet(os.path.abspath(file), glob=False, hive_partitioning=False)
        return frame_source(scan, names, f"`{file}` as Parquet", counted=True)
    for mark, (kind, advice) in _OTHER_FORMATS.items():
        if head.startswith(mark):
            raise error(
                "file", f"`{file}` is {kind}; a batch takes CSV, JSON Lines or Parquet", advice=advice
            )
    blocks = Blocks(stream, head, size)
    is_json = extension in (".jsonl", ".ndjson", ".json")
    if not (is_json or blocks.sample.strip()):  # JSON Lines has no header, so it may have no line
        raise error("bad-facts", f"`{file}` is empty")
    if blocks.sample.lstrip().startswith("```"):
        message = f"`{file}` is wrapped in a Markdown code fence"
        raise error("syntax", message, advice="remove the lines of backticks")
    if is_json or re.match(r'\s*\{\s*["}]', blocks.sample):
        from asp_policy._batch.json_source import json_source

        return json_source(blocks, names, file)
    from asp_policy._batch.csv_source import csv_source

    return csv_source(blocks, names, file, as_lines)


def _guarded(chunks: Iterator[Chunk], file: str) -> Iterator[Chunk]:
    try:
        yield from chunks
    except OSError as problem:
        raise cannot_read(file, problem) from None
