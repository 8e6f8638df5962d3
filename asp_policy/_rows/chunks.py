"""What every reader of cases shares: the chunks that it gives, the meaning of columns, and blocks of text."""

from __future__ import annotations

import codecs
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache
from itertools import chain
from typing import BinaryIO

import polars as pl

from asp_policy._base.errors import Diagnostic, PolicyError, error, nearest, shorten
from asp_policy._base.files import decoded, stray_utf8
from asp_policy._base.limits import MAX_FACTS_BYTES
from asp_policy._model.fact_text import unpadded
from asp_policy._model.facts import MAX_PROBLEMS
from asp_policy._model.model import Declaration, KeyPath, Model, Type
from asp_policy._model.paths import Paths
from asp_policy._rows.cells import Spelling, unused
from asp_policy._syntax.tree import Constant, descend, parts

PROBLEM = "#problem"  # the column that says why a row could not be read; no input has such a name


_PLAINLY_AN_ID = re.compile(r"(?i:(?:.*[ _-])?id)|.*[a-z]I[dD]")

BLOCK_BYTES = 6 * 2**20
SAMPLE_BYTES = 2**18  # what is guessed about a file rests on this much of it, whatever the size of a block

# A zero stands in for what could not be decoded, so that its line can be told from the rest.
BAD_BYTE = "\0"
UNREADABLE = (
    "the row has a zero byte or bytes that are not UTF-8, or is longer than "
    f"{MAX_FACTS_BYTES // 2**20} MB (save the file as UTF-8)"
)


@dataclass(frozen=True, slots=True)
class Chunk:
    cells: pl.DataFrame  # as they are carried through
    facts: pl.DataFrame  # PROBLEM, and a flat column for each input that is given, under the input's name
    share: float | None = None  # of the source that has been read, if its size is known
    lines: pl.Series | None = None  # lines of CSV, to be written as they stand in place of the cells
    numbers: Sequence[int] | pl.Series | None = None  # of each row's line, or its row in a sheet
    stored: Callable[[], pl.DataFrame] | None = None  # a workbook's cells, each a `Stored` of its own type


@dataclass(frozen=True, slots=True)
class CaseSource:
    columns: list[str]  # of each chunk's cells
    spellings: Mapping[str, Spelling]  # by input
    chunks: Iterator[Chunk]  # at least one, which may be empty
    is_json: bool = False  # each cell is the JSON text of a value, or null where the row lacks its key
    again: Callable[[], Iterator[Chunk]] | None = None  # the chunks from the start, if cells may be bare text
    separator: str = ","
    has_lines: bool = False  # it is text


def facts_of(cells: pl.DataFrame, inputs: Mapping[str, str], problems: pl.Series) -> pl.DataFrame:
    """`inputs` gives the input that each column holds."""
    return pl.DataFrame([problems.alias(PROBLEM), *(cells[at].alias(name) for at, name in inputs.items())])


def matches(lines: pl.Series, pattern: str) -> pl.Series:
    with suppress(pl.exceptions.ComputeError):  # the pattern for thousands of columns is too large
        return lines.str.contains(pattern)
    return lines.is_null()


def fold(name: str) -> str:
    """`Cost EUR`, `costEur` and `cost_eur` fold alike."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name)).casefold()


def _padded_strings(models: Sequence[Model]) -> set[str]:
    """The strings that rules or data hold with spaces around them, without those."""
    rows = (row for model in models for table in model.filled.values() for row in table)
    nodes = descend(part for model in models for s in model.statements for part in parts(s.head, s.body))
    values = chain(chain.from_iterable(rows), (node.value for node in nodes if isinstance(node, Constant)))
    return {bare for value in values if isinstance(value, str) and (bare := unpadded(value)) != value}


class Names:
    """The inputs of the policies in a batch, and the ids that the caller named."""

    is_data = False  # the rows are a data table's: other keys are ignored, and an empty row is nothing

    def __init__(self, models: Sequence[Model], ids: Sequence[str]) -> None:
        self.types: dict[str, Type] = {}
        for model in reversed(models):
            self.types |= {name: declared.type for name, declared in model.inputs.items()}
        self.paths = _paths_of(models)
        self.by_paths = False  # whether the columns are those of the caller's own object
        self.nested: dict[str, tuple[str, KeyPath]] = {}  # by input: its column, and its path from there
        self._dotted = {".".join(path): name for name, path in self.paths.inputs.items()}
        self.ids = [name for name in ids if "*" not in name]
        self.warnings: list[Diagnostic] = []
        self._patterns = [name.replace("[", "[[]").casefold() for name in ids if "*" in name]
        self._named = {fold(name) for name in self.ids}
        self._outputs = {name for model in models for name in model.outputs}
        self._padded = cache(lambda: _padded_strings(models))
        self._folded: dict[str, list[str]] = {}
        for name in self.types:
            self._folded.setdefault(fold(name), []).append(name)

    def may_trim(self, bare: str) -> bool:
        """Whether the spaces around this text, in a cell of CSV, can be taken for layout."""
        return not self.is_data and unicodedata.normalize("NFC", bare) not in self._padded()

    def warn(self, code: str, message: str, advice: str | None = None) -> None:
        self.warnings.append(Diagnostic(code, message, None, advice, "warning"))

    def skip_titles(self, widths: Iterable[int]) -> None:
        """Is told how many cells are filled in each line above the header, and may refuse that."""

    def input_for(self, column: str) -> str | None:
        return self._dotted.get(column.strip()) or self._input_named(column)

    def is_read(self, column: str) -> bool:
        return bool(self.input_for(column)) or any(path.startswith(f"{column}.") for path in self._dotted)

    def _input_named(self, column: str) -> str | None:
        if column.strip() in self.types:
            return column.strip()
        alike = self._folded.get(fold(column), [])
        return alike[0] if len(alike) == 1 else None

    def refusal(self, column: str, absent: Iterable[str]) -> Diagnostic | None:
        """Why a column that is no input cannot be carried through. `absent` are the inputs that lack one."""
        if fold(column) in self._named:
            return None
        name = column.strip()
        if _PLAINLY_AN_ID.fullmatch(name) or any(fnmatchcase(name.casefold(), p) for p in self._patterns):
            from difflib import get_close_matches

            if not get_close_matches(fold(name[:200]), [fold(other) for other in absent], 1, 0.8):
                return None
        what = "is an output, so it cannot be a fact" if name in self._outputs else "is not an input"
        carry = "if it is only to be carried through, name it with --id (in Python, ids=)"
        near = None if name in self._outputs else nearest(name, self.types)
        advice = f"{near} Or, {carry}" if near else carry
        return Diagnostic("unknown-fact", f"the column `{shorten(name)}` {what}", advice=advice)

    def inputs_among(
        self, columns: Sequence[str], unnamed: Sequence[str] = (), objects: Collection[str] = ()
    ) -> dict[str, str]:
        """The input that each column holds, if any. Refuses a header with a column that is not understood.

        `objects` are the columns that a path can lead into. What is found there goes into `nested`.
        """
        self.by_paths = any(
            column.strip().partition(".")[0] in self.paths.first_keys
            and (column.strip() not in self.types or column in objects)
            for column in columns
        )
        if self.by_paths:
            inputs, unnamed = self._at_paths(columns, objects), columns
        else:
            inputs = {column: name for column in columns if (name := self._input_named(column))}
        given = {*inputs.values(), *self.nested}
        absent = [name for name in self.types if name not in given]
        problems, seen = [], set()
        for column in columns:
            name = inputs.get(column, column)
            if (column in inputs, name) in seen:
                message = f"two columns are called `{shorten(name)}`"
                problems.append(Diagnostic("duplicate-key", message, advice="remove or rename one"))
            elif column not in inputs and column not in unnamed and (found := self.refusal(column, absent)):
                # Where every input has its column, one more that is like none of them cannot be a slip.
                if absent or column.strip() in self._outputs or nearest(column.strip(), self.types):
                    problems.append(found)
                else:
                    self.warn("extra-column", f"{found.message}; it was carried through", found.advice)
            seen.add((column in inputs, name))
        folded = {fold(column) for column in columns}
        for name in self.ids:
            if fold(name) not in folded:
                missing = Diagnostic("usage", f"there is no column `{shorten(name)}` to carry through")
                problems.append(replace(missing, advice=nearest(name, columns)))
        if problems:
            raise PolicyError(*problems[:MAX_PROBLEMS])
        if absent:
            listed = ", ".join(f"`{name}`" for name in absent[:10]) + ", ..." * (len(absent) > 10)
            self.warn("no-column", f"unknown in every row, for lack of a column: {listed}")
        return inputs

    def _at_paths(self, columns: Sequence[str], objects: Collection[str]) -> dict[str, str]:
        """A path is one dotted name, or such a name and then keys within that column."""
        inputs = {
            column: name
            for column in columns
            if (name := self._input_named(column)) and self.paths.inputs[name] == (name,)
        }
        by_name = {column.strip(): column for column in columns}
        for name, path in self.paths.inputs.items():
            for length in range(len(path), 0, -1) if path != (name,) else ():
                column = by_name.get(".".join(path[:length]))
                if column is not None and length == len(path) and column not in inputs:
                    inputs[column] = name
                elif column is not None and (length == len(path) or column in objects):
                    self.nested[name] = column, path[length:]
                else:
                    continue
                break
        return inputs

    def renamed(self, columns: Sequence[str], added: Sequence[str]) -> Mapping[str, str]:
        """New names for the columns that would clash with those that the batch adds."""
        taken, names = {*columns, *added}, {}
        clashing = {name.casefold() for name in added}
        for column in columns:
            if column.strip().casefold() in clashing:
                names[column] = unused(f"input_{column.strip()}", "input_", taken)
                taken.add(names[column])
                message = f"the result has a column `{column}` of its own, so yours is now `{names[column]}`"
                self.warn("renamed-column", message)
        return names


def _paths_of(models: Sequence[Model]) -> Paths:
    """Each row is read once for all the policies, so they must agree on where its facts stand."""
    inputs: dict[str, Declaration] = {}
    for model in models:
        for name, item in model.inputs.items():
            first = inputs.setdefault(name, item)
            if not (first.path or first.column_paths):
                inputs[name] = item if item.path or item.column_paths else first
            elif (item.path, item.column_paths) not in (((), ()), (first.path, first.column_paths)):
                message = f"the two policies do not read `{name}` from the same place"
                raise error("usage", message, advice="give it the same `from` in both, or run two batches")
    return Paths(inputs)


codecs.register_error("asppolicy.bad_byte", lambda problem: (BAD_BYTE, problem.end))


class Blocks:
    """A text file of any size as blocks of whole lines, in UTF-8 and with plain newlines."""

    def __init__(self, stream: BinaryIO, head: bytes, size: int | None) -> None:
        """`head` is the stream's first SAMPLE_BYTES, which have been read."""
        self._stream, self._size, self._read = stream, size, len(head)
        # A byte-order mark is four bytes or two. More of the head might end within a character.
        marks = (match.encoding for size in (4, 2) if (match := decoded(head[:size])))
        wide = next((name for name in marks if name in ("utf_32", "utf_16")), None)
        self._decoder = codecs.getincrementaldecoder(wide)("asppolicy.bad_byte") if wide else None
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
                    rest = rest[:100] + BAD_BYTE.encode()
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
    if match is None or stray_utf8(line, match) is not None:
        return line.decode("utf-8", "asppolicy.bad_byte").encode()
    return str(match)[1:].encode()
