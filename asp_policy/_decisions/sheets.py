"""Reads a decision table from a spreadsheet as analysts lay it out."""

from __future__ import annotations

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from asp_policy._base.errors import PolicyError, error, nearest, shorten
from asp_policy._base.files import decode
from asp_policy._base.limits import Budget
from asp_policy._decisions.cells import ANYTHING, Cells
from asp_policy._decisions.definitions import (
    HIT_POLICIES,
    SCALARS,
    Column,
    DataType,
    Decision,
    Definitions,
    Expression,
    Row,
    Table,
    Untranslatable,
    located,
)
from asp_policy._model.fact_text import unpadded
from asp_policy._rows.workbook import ZIP, Sheet, SheetCell, cell_name, cell_text, read_sheets

_ROLES = {
    "input": "inputs?|in|conditions?|if|when",
    "output": "outputs?|out|results?|actions?|conclusions?|outcomes?|then",
    "note": "annotations?|descriptions?|comments?|notes?|remarks?|explanations?",
    "label": r"#|no\.?|nr\.?|id|row|rules?|(?:rule|row) ?(?:#|no\.?|number|id|name)",
}
_MOST_TITLE_ROWS = 100


def read_tables(
    data: bytes, file: str, only: str | None, hit_policy: str | None, results: Sequence[str], budget: Budget
) -> Definitions:
    """Each sheet holds one table, which may read the outputs of the others."""
    is_workbook, stated = data.startswith(ZIP), hit_policy and _hit_policy(hit_policy)
    if hit_policy and not stated:
        advice = f"write one of {', '.join(HIT_POLICIES.values())}"
        raise error("usage", f"`{hit_policy}` is no hit policy", advice=advice)
    sheets, mark = (
        (read_sheets(io.BytesIO(data), file, only, budget, True), "") if is_workbook else _csv(data, file)
    )
    found, base = Definitions(""), os.path.basename(file)
    layouts = []
    for sheet in sheets:
        place = f"{base}, sheet {sheet.name}" if is_workbook else base
        if (layout := _Layout(sheet, place, found)).body:
            layouts.append(layout)
        else:
            found.warn("other-sheets", f"{place} holds no table, and was skipped")
    if not layouts:
        advice = "it needs a header that names the inputs and the outputs, and a row for each rule"
        raise error("file", f"`{file}` holds no decision table", advice=advice)
    names = [head.name for layout in layouts for head in layout.heads if head.role not in ("note", "label")]
    for name in results:
        if name not in (titles := [head.name for layout in layouts for head in layout.heads]):
            raise error("usage", f"there is no column `{name}`", advice=nearest(name, titles))
    try:
        for layout in layouts:
            with located(layout.place):
                layout.assign_roles(results)
                found.decisions.append(layout.decision(stated, Cells(names, mark), budget))
    except Untranslatable as refusal:
        raise PolicyError(refusal.diagnostic()) from None
    found.title = layouts[0].title if len(layouts) == 1 else ""
    made = Counter(head.name for layout in layouts for head in layout.heads if head.role == "output")
    for layout in layouts:
        own = {head.name for head in layout.heads if head.role == "output"}
        for head in layout.heads:
            if head.role == "input" and made[head.name] > 1 and head.name not in own:
                message = f"{layout.place}: it reads `{head.name}`, which several tables give"
                raise error("not-imported", message, advice="rename one of them")
            if head.role == "input" and (head.name not in made or head.name in own) and not head.path[1:]:
                found.inputs.setdefault(head.name, DataType(head.kind))
    return found


def _csv(data: bytes, file: str) -> tuple[list[Sheet], str]:
    """With the separator: the one that gives the most rows one width."""
    text, readings = decode(data, file), []
    if hint := re.match(r'(?i)"?sep=(.)"?\n', text):
        text = text[hint.end() - 1 :]
    for mark in hint[1] if hint else "\t;|,":
        # A cell may start with FEEL's own quotes, as in `"a","b"`, so that reading must not be strict.
        with suppress(csv.Error):
            rows = list(csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True))
            widths = [len(row) for row in rows if len(row) > 1]
            readings.append((max(map(widths.count, set(widths)), default=0), mark, rows))
    if not readings:
        raise error("syntax", f"`{file}` cannot be read as CSV", advice="close each quote")
    _, mark, rows = max(readings, key=lambda reading: reading[0])
    width = max(map(len, rows), default=0)
    if width * len(rows) > 10**7:
        raise error("too-large", f"`{file}` has too many cells")
    grid: list[list[SheetCell]] = [
        [*(c if c.strip() else None for c in row), *[None] * (width - len(row))] for row in rows
    ]
    # A spreadsheet pads its rows. Where one is short, a cell is missing, and nothing tells which.
    lengths = {at: len(row) for at, row in enumerate(rows)}
    return [_CsvSheet(os.path.splitext(os.path.basename(file))[0], grid, [], {}, lengths)], mark


@dataclass(frozen=True, slots=True)
class _CsvSheet(Sheet):
    lengths: dict[int, int]


def _words(cell: SheetCell) -> str:
    return " ".join(unpadded(cell_text(cell)).split())


def _role(text: str) -> str:
    return next((role for role, words in _ROLES.items() if re.fullmatch(f"(?:{words}):?", text, re.I)), "")


def _hit_policy(text: str) -> str:
    words = " ".join(re.sub(r"[_():-]", " ", text).split())
    if (letters := words.upper().replace(" ", "")) in HIT_POLICIES:
        return HIT_POLICIES[letters]
    words = words.lower().removesuffix(" hit").removesuffix(" match")
    return next(
        (name for name in HIT_POLICIES.values() if words in (name, name.removeprefix("collect "))), ""
    )


@dataclass
class _Head:
    at: int
    name: str
    role: str = ""
    kind: str = ""
    allowed: tuple[int, SheetCell] | None = None  # with its row

    @property
    def path(self) -> list[str]:
        return (
            self.name.split(".") if re.fullmatch(r"\w[\w ]*(?:\.[^\W\d][\w ]*)+", self.name) else [self.name]
        )


class _Layout:
    """Where a sheet's title, hit policy, header and rules stand. `body` is empty if it holds no table."""

    def __init__(self, sheet: Sheet, place: str, definitions: Definitions) -> None:
        self.place, self._sheet, self._warn = place, sheet, definitions.warn
        self._grid = sheet.unmerged(across=True)
        self.title = self._stated = ""
        self.heads: list[_Head] = []
        self.body: list[int] = []
        filled = [at for at, row in enumerate(sheet.rows) if any(cell is not None for cell in row)]
        band: list[str] = []
        for index, at in enumerate(filled[:_MOST_TITLE_ROWS]):
            own = [_words(cell) for cell in sheet.rows[at] if cell is not None]
            following = filled[index + 1 : index + 10]
            if self._states_hit_policy(own) and len(own) <= 2:
                continue
            if following[1:] and self._is_band(at, following[0]):
                band = self._band(at)
            elif len(own) < 2 or own[0].endswith(":") or (len(own) == 2 and self._has_header(following)):
                self.title = self.title or " ".join(own)
            else:
                self._read_header(at, band, filled[index + 1 :])
                return

    def _states_hit_policy(self, cells: list[str]) -> bool:
        if not (found := re.search(r"(?i)hit[ _-]?policy\W*?(?:$|([a-z].*))", " ".join(cells))):
            return False
        if len(cells) > 2 and re.fullmatch(r"(?i)hit[ _-]?policy", cells[0]) and not _hit_policy(cells[1]):
            return False
        words = (found[1] or "").split()
        options = (_hit_policy(" ".join(words[:count])) for count in (3, 2, 1))
        if not (stated := next(filter(None, options), "")):
            raise error("not-imported", f"{self.place}: `{shorten(found[1] or '')}` is no hit policy")
        self._stated = stated
        return True

    def _is_band(self, at: int, below: int) -> bool:
        """Whether a row says only which columns are inputs and which are outputs."""
        cells = [_words(cell) for cell in self._sheet.rows[at] if cell is not None]
        roles = [_role(cell) for cell in cells[bool(_hit_policy(cells[0])) :]]
        return all(roles) and "output" in roles and bool(self._names(below))

    def _names(self, at: int) -> list[str]:
        """A row's cells, if none of them is plainly a test or a number."""
        names = [_words(cell) for cell in self._sheet.rows[at] if cell is not None]
        return [] if any(name in ANYTHING or re.match(r'[\d<>=\["]', name) for name in names) else names

    def _has_header(self, rows: list[int]) -> bool:
        """Whether a table of more than two columns starts in these rows, as it may under `Version, 3`."""
        pairs = ((at, self._sheet.rows[below]) for at, below in pairwise(rows))
        return any(len(self._names(at)) > 2 and len(below) - below.count(None) > 2 for at, below in pairs)

    def _band(self, at: int) -> list[str]:
        """A role holds until the next. Where it is only carried on, it ends in `?`."""
        roles = [""]
        for text in map(_words, self._grid[at]):
            if not any(roles) and _hit_policy(text):
                self._stated, text = _hit_policy(text), "#"
            carried = roles[-1].rstrip("?") + "?" if roles[-1].startswith(("input", "output")) else ""
            roles.append(_role(text) if text else carried)
        return roles[1:]

    def _read_header(self, at: int, band: list[str], rest: list[int]) -> None:
        if rest and not band:
            below = [_role(_words(cell)) for cell in self._sheet.rows[rest[0]] if cell is not None]
            if all(below) and {"input", "output"} <= set(below):
                band = self._band(rest.pop(0))
        full = [row for row in (self._sheet.rows[at] for at in rest) if len(row) - row.count(None) > 1]
        for column, text in enumerate(map(_words, self._grid[at])):
            cells = [_words(row[column]) for row in full]
            if not (text or any(cells)):
                continue
            head, role = _Head(column, text), band[column] if band else ""
            is_numbered = all(
                re.fullmatch(r"(?i)(?:r|rule ?)?\d+|default|otherwise|else|", cell) for cell in cells
            )
            if not self.heads and is_numbered and _hit_policy(text) and _counts_up(cells):
                self._stated, role = _hit_policy(text), "label"
            elif not self.heads and is_numbered and (not text or self._states_hit_policy([text])):
                role = "label"
            elif not text and role not in ("label", "note"):
                raise error(
                    "not-imported", f"{self.place}: the column of {cell_name(at, column)} has no header"
                )
            elif role in ("", "input?", "output?"):
                own = _role(text)
                is_aside = own == "note" or (own == "label" and not self.heads)
                is_terse = text.lower() == "description" and all(len(cell.split()) == 1 for cell in cells)
                if is_terse and any(map(_words, self._grid[at][column + 2 :])) and role != "output?":
                    message = f"{self.place}: the column `{text}` could be an input, or hold notes"
                    raise error("not-imported", message, advice=f"head it `Input: {text}`, or `Note`")
                role = own if is_aside else role.rstrip("?")
            head.role = role
            _read_marks(head)
            self.heads.append(head)
        self.body = rest
        while self.body and self._describes_columns(self.body[0]):
            self.body.pop(0)

    def _describes_columns(self, row: int) -> bool:
        """Reads a row of types or of allowed values, if this is one."""
        cells = {head.at: self._sheet.rows[row][head.at] for head in self.heads}
        label = " ".join(_words(cells.pop(head.at)).lower() for head in self.heads if head.role == "label")
        kinds = {at: SCALARS.get(_words(cell).lower()) for at, cell in cells.items() if cell is not None}
        if len(kinds) > 1 and all(kinds.values()):
            for head in self.heads:
                head.kind = kinds.get(head.at) or head.kind
            return True
        # As in DMN's own layout, the row of allowed values is the one with no number.
        outputs = [h for h in self.heads if h.role == "output"] or [h for h in self.heads if not h.role][-1:]
        is_listed = any("," in _words(cells[head.at]) for head in outputs)
        is_unnumbered = not label and self.heads[0].role == "label" and is_listed
        if is_unnumbered or re.fullmatch("(?:allowed )?values|allowed|priorit(?:y|ies)", label):
            for head in self.heads:
                head.allowed = (row, cells[head.at]) if cells.get(head.at) is not None else None
            return True
        return False

    def assign_roles(self, results: Sequence[str]) -> None:
        for head in self.heads:
            head.role = "output" if head.name in results else head.role
        roles, free = [head.role for head in self.heads], [head for head in self.heads if not head.role]
        if "output" not in roles and free:
            for head in free if "input" in roles else free[-1:]:
                head.role = "output"
            if len(free) > 2 and "input" not in roles:
                message = f"{self.place}: only the last column, `{free[-1].name}`, was taken as an output"
                self._warn("layout", message, "if there are others, name each with --result")
        for head in self.heads:
            head.role = head.role or "input"
        for role in ("input", "output"):
            names = [head.name for head in self.heads if head.role == role]
            if not names:
                raise Untranslatable(f"it has no {role} column", "name each output with --result")

    def decision(self, stated: str | None, cells: Cells, budget: Budget) -> Decision:
        inputs, outputs, notes, labels = ([h for h in self.heads if h.role == role] for role in _ROLES)
        if stated and self._stated and stated != self._stated:
            raise Untranslatable(f"it states the hit policy `{self._stated}`, and not `{stated}`")
        self._refuse_withdrawn(notes)
        body, default = self._rules(inputs, outputs, labels), None
        if body and re.fullmatch(
            r"(?i)default|otherwise|else", self._first_words(body[-1], [*labels, *inputs])
        ):
            default = body.pop()
        for head in inputs:
            self._check_blanks(head, body)
        for head in [*inputs, *outputs]:
            is_test, is_stated = head.role == "input", bool(head.kind)
            own = [(self._cell(row, head.at), self._grid[row][head.at]) for row in body]
            head.kind = head.kind or cells.kind_of([cell for _, cell in own], is_test)
            if default is not None:
                last = self._grid[default][head.at]
                if not is_test:
                    own.append((self._cell(default, head.at), last))
                elif head.kind == "string" and _words(last).lower() == "default":
                    raise Untranslatable(
                        f"`{_words(last)}` could be a value of `{head.name}`, or stand for all other cases",
                        f"write `otherwise`, or {cells.quoting}",
                        self._cell(default, head.at),
                    )
            cells.check_column(head.name, own, head.kind, is_test, is_stated)

        _refuse_split_ranges([head.name for head in inputs if head.kind not in ("string", "bool")])

        def entry(row: int, head: _Head, is_test: bool) -> Expression:
            budget.check()
            with located(place := self._cell(row, head.at)):
                return Expression(cells.feel(self._grid[row][head.at], head.kind, is_test), place)

        def column(head: _Head, expression: Expression) -> Column:
            allowed = entry(head.allowed[0], head, True).text if head.allowed else ""
            return Column(head.name, DataType(head.kind, allowed), expression)

        written = [_words(self._grid[row][labels[0].at]) if labels else "" for row in body]
        is_numbered = all(text.isdecimal() and len(text) < 9 for text in written)
        is_numbered = is_numbered and all(int(a) < int(b) for a, b in pairwise(["0", *written]))
        rows = [
            Row(
                int(label) if is_numbered else row + 1,
                f"{self.place}, row {row + 1}" + f" (rule {label})" * bool(label),
                [entry(row, head, True) for head in inputs],
                [entry(row, head, False) for head in outputs],
                " ".join(_words(self._grid[row][head.at]) for head in notes).strip(),
            )
            for row, label in zip(body, written, strict=True)
        ]
        for row in rows[:-1]:
            if not any(cell.text for cell in [*row.tests, *row.results]):
                raise Untranslatable("it tests nothing, and gives nothing", "delete it", row.place)
        table = Table(
            stated or self._stated or "unique",
            [column(h, Expression(".".join(f"`{key}`" for key in h.path), self.place)) for h in inputs],
            [column(h, Expression("", "") if default is None else entry(default, h, False)) for h in outputs],
            rows,
            self.place,
        )
        if len(outputs) == 1:
            return Decision(outputs[0].name, DataType(), table, self.place)
        is_unnamed = re.fullmatch(r"(?i)(?:sheet|tabelle|feuil|hoja)\d*", self._sheet.name)
        name = (self.title[:60] or "results") if is_unnamed else self._sheet.name
        taken = name.lower() in (head.name.lower() for head in self.heads)
        return Decision(name + " table" * taken, DataType(), table, self.place, prefixes_outputs=False)

    def _cell(self, row: int, column: int) -> str:
        return f"{self.place}, cell {cell_name(row, column)}"

    def _refuse_withdrawn(self, notes: list[_Head]) -> None:
        for (row, column), how in sorted(self._sheet.withdrawn.items()):
            if all(column != head.at for head in notes):
                advice = f"delete it, or {'show it' if how == 'hidden' else 'remove the line'}"
                raise Untranslatable(
                    f"it is {how}, so it may no longer apply", advice, self._cell(row, column)
                )

    def _first_words(self, row: int, heads: list[_Head]) -> str:
        """The only thing that a row says in these columns, or nothing."""
        texts = [_words(self._grid[row][head.at]) for head in heads]
        said = {
            t
            for t, head in zip(texts, heads, strict=True)
            if t not in ANYTHING and not (head.role == "label" and t.isdecimal())
        }
        return said.pop() if len(said) == 1 else ""

    def _rules(self, inputs: list[_Head], outputs: list[_Head], labels: list[_Head]) -> list[int]:
        """The rows that are rules. One with a single cell and no result is a heading or a footnote."""
        rows, sheet, heading = [], self._sheet, -1
        first_under: dict[tuple[str, ...], int] = {}  # the heading above the first rule with these tests
        for row in self.body:
            own = [h for h in [*inputs, *outputs] if sheet.rows[row][h.at] is not None]
            first = next(cell for cell in sheet.rows[row] if cell is not None)
            is_alone = sum(cell is not None for cell in sheet.rows[row]) == 1
            is_spread = any(row == down[0] and len(along) > len(inputs) for down, along in sheet.merged)
            is_remark = is_alone and (is_spread or all(self._grid[row][h.at] is None for h in outputs))
            if is_remark and self._states_hit_policy([_words(first)]):
                continue
            if not own or (is_remark and (is_spread or len(_words(first).split()) > 2)):
                self._warn("skipped-row", f"{self.place}, row {row + 1} is no rule, and was skipped")
                heading = row
            elif is_remark:
                advice = "delete it, or write null as its result"
                raise Untranslatable(
                    "it could be a heading, or a rule with no result", advice, f"{self.place}, row {row + 1}"
                )
            elif isinstance(sheet, _CsvSheet) and sheet.lengths[row] <= max(
                h.at for h in [*inputs, *outputs]
            ):
                raise Untranslatable(
                    "it has fewer cells than the header", place=f"{self.place}, row {row + 1}"
                )
            else:
                tests = tuple(_words(self._grid[row][head.at]) for head in inputs)
                if first_under.setdefault(tests, heading) != heading:
                    raise Untranslatable(
                        "it could be a heading or a condition: a rule below it has the tests of one above",
                        "give the table a column for it, or delete it",
                        f"{self.place}, row {heading + 1}",
                    )
                rows.append(row)
        return rows

    def _check_blanks(self, head: _Head, body: list[int]) -> None:
        """A blank matches anything. But merged cells that were saved as CSV leave blanks too."""
        texts = [_words(self._grid[row][head.at]) for row in body]
        if not texts or not texts[0] or "" not in texts:
            return
        blank, written = texts.index(""), [text for text in texts if text]
        has_dashes = any(
            _words(self._grid[row][h.at]) == "-" for row in body for h in self.heads if h.role == "input"
        )
        is_first = head is next(h for h in self.heads if h.role == "input")
        heads_groups = is_first and any(texts[blank:]) and len(set(written)) == len(written)
        if has_dashes or heads_groups:
            reason = "the blank could mean any value, or the same as above"
            place = self._cell(body[blank], head.at)
            raise Untranslatable(reason, "write - for any value, or repeat the value", place)


def _refuse_split_ranges(names: list[str]) -> None:
    """`Min Age` beside `Max Age` means one input, but does not say whether the ends count."""
    for low, high in pairwise(names):
        stems = [
            re.subn(rf"(?i)(?<![a-z])(?:{words})(?![a-z])", "", name)
            for name, words in ((low, "min|minimum|from"), (high, "max|maximum|to"))
        ]
        if stems[0] == stems[1] and stems[0][1]:
            advice = "write the range in one column, as [18..65)"
            raise Untranslatable(f"`{low}` and `{high}` look like the ends of a range", advice)


def _counts_up(cells: list[str]) -> bool:
    numbers = [re.sub(r"\D", "", cell) for cell in cells if re.search(r"\d", cell)]
    return numbers == [str(number) for number in range(1, len(numbers) + 1)]


def _read_marks(head: _Head) -> None:
    """A header may say more than the name: `Output: Discount`, `Age (integer)`."""
    if (found := re.fullmatch(r"(\w+) ?: ?(.+)", head.name)) and _role(found[1]) in ("input", "output"):
        head.role, head.name = _role(found[1]), found[2]
    while found := re.fullmatch(r"(.+?) ?(?:[(\[]([\w ]+)[)\]]|: ?([\w ]+))", head.name):
        word = (found[2] or found[3]).lower()
        if word in SCALARS:
            head.kind = SCALARS[word]
        elif word in ("input", "output", "out", "result", "condition"):
            head.role = _role(word)
        else:
            break
        head.name = found[1]
    head.name = head.name.replace("`", "'")
