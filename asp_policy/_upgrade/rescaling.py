"""Turns `decimal(N)`, whose rules saw 19.99 as 1999, into `number(N)`, and the rules with it.

In the *boundary form* every rule goes on computing with whole numbers, and converts where it reads an input
or derives an output. In the *natural form*, amounts keep their true values wherever that can be arranged.
No statement moves to another line, so none changes its name.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count

from asp_policy._base.errors import PolicyError, Span, error
from asp_policy._base.limits import Budget
from asp_policy._model.declarations import declare
from asp_policy._model.model import Declaration, Type
from asp_policy._syntax.annotations import Annotation, Written, read_annotations
from asp_policy._syntax.problems import Problems
from asp_policy._syntax.source import STRING, Code, Note, Source, scan
from asp_policy._upgrade.outline import Outline, Term, Total, Use, argument_lists
from asp_policy._upgrade.scales import Scales, Tie, copied, places, solves_for_blank
from asp_policy._upgrade.signs import Signs
from asp_policy._upgrade.sources import Edit, Texts, edit_at, edited
from asp_policy._upgrade.terms import TermWriter

_NEW_LITERAL = re.compile(rf"{STRING}|(\d\.\d|\b\d{{4}}-\d\d-\d\d\b|@\s*(?:round|floor|ceil|trunc|min|max))")
_HALF_DONE = "undo the edits by hand, run `asppolicy upgrade`, and make them again"


class OldPolicy:
    """The files of a policy that may declare `decimal`s."""

    def __init__(self, texts: Texts, budget: Budget) -> None:
        self.texts, self._budget = texts, budget
        self._code: list[Code] = []
        self._annotations: list[Annotation] = []
        problems = Problems(budget)  # loading reports them
        for path, text in texts.items():
            notes: list[Note] = []
            for piece in [*scan(Source(path, text), problems), None]:
                if isinstance(piece, Note):
                    notes.append(piece)
                    continue
                read = read_annotations(notes, problems)
                self._annotations += [one for one in read if one.type and one.keyword in ("input", "output")]
                notes = []
                if isinstance(piece, Code):
                    self._code.append(piece)
        types = [(found, written) for found in self._annotations for written in _types_in(found.type)]
        self._decimals = [(found, written) for found, written in types if written.word == "decimal"]
        self._new_types = [
            found.span(type_.word) for found, type_ in types if type_.word in ("money", "number")
        ]

    @property
    def has_decimals(self) -> bool:
        return bool(self._decimals)

    @property
    def has_true_values(self) -> bool:
        """Whether it declares an amount as only the new language can."""
        return bool(self._new_types)

    def declarations(self) -> dict[str, Declaration]:
        """As they are after the upgrade."""
        renamed = (replace(found, type=_renamed(found.type)) for found in self._annotations)
        return {declared.name: declared for declared in map(declare, renamed)}

    def refuse_a_mixture(self) -> None:
        """Nobody can say whether the `1000` in such a policy has been rescaled already."""
        if not self._decimals:
            return
        if self._new_types:
            raise mixture(self._new_types[0])
        for code in self._code:
            for found in _NEW_LITERAL.finditer(code.text):
                if found[1]:
                    raise mixture(code.span(found.start(), len(found[0])))

    def in_whole_units(self) -> Texts:
        """The same rules over `int`s. It means what the policy meant, if facts count hundredths."""
        edits = []
        for annotation, written in self._decimals:
            declared = declare(replace(annotation, type=_renamed(written))).type
            text = "\n".join(line.text for line in annotation.lines)
            start = written.word.start_pos or 0
            tokens = re.finditer(r"%.*|\w+|\S", text[start:])
            for token in [found for found in tokens if found[0][0] != "%"][:4]:  # decimal ( 2 )
                span = annotation.span_at(start + token.start(), len(token[0]))
                edits.append(edit_at(self.texts, span, ("" if token.start() else "int").ljust(span.length)))
            if written.range:
                bounds = "..".join("" if end is None else str(end) for end in (declared.low, declared.high))
                edits.append(edit_at(self.texts, annotation.span(written.range), bounds))
        return edited(self.texts, edits)

    def rescaled(self, kept_whole: Collection[str]) -> Texts:
        """`kept_whole` names the files that are to have the boundary form."""
        outlines = [Outline(code) for code in self._code]
        declared = {
            declaration.predicates[0]: _arguments(declaration) for declaration in self.declarations().values()
        }
        whole = {outline for outline in outlines if outline.code.source.file in kept_whole}
        scales = Scales(outlines, declared, whole, self._budget)
        signs = Signs(outlines, scales, self._budget)
        ties: dict[Outline, list[Tie]] = defaultdict(list)
        for tie in scales.ties:
            ties[tie.outline].append(tie)
        edits = [edit_at(self.texts, found.span(written.word), "number") for found, written in self._decimals]
        for outline in outlines:
            self._budget.check()
            edits += _StatementEditor(outline, scales, signs).edits(ties[outline])
        return edited(self.texts, edits)


class _StatementEditor:
    def __init__(self, outline: Outline, scales: Scales, signs: Signs) -> None:
        self._outline, self._scales = outline, scales
        self._writer = TermWriter(outline, scales, signs)
        self._edits: list[Edit] = []
        self._names = {variable.name for variable in outline.variables}

    def edits(self, ties: list[Tie]) -> list[Edit]:
        outline, writer = self._outline, self._writer
        done = [term for total in outline.totals for term in self._as_function(total)]
        for _, term, group in ties:
            if term not in done:
                self._replace(term, writer.at_scale(term, self._scales.of_group(group)))
        for weight, _, _ in outline.costs:
            self._replace(weight, writer.at_scale(weight, 0, whole=False))
        for use in outline.uses:
            self._convert(use)
        return self._edits

    def _as_function(self, total: Total) -> list[Term]:
        """Writes `#min { A; B }` on amounts as `@min(A, B)`. Returns the terms that this deals with."""
        scale, terms = self._scales.of_group(total), [term for terms in total.tuples for term in terms]
        if (
            not scale
            or total.function not in ("#min", "#max")
            or any(total.conditions)
            or not total.holds
            or [op for op, _ in total.guards] != ["="]
            or not 2 <= len(terms) == len(total.tuples)
            or any(self._scales.may_be_no_number(self._outline, term) for term in terms)
            or any(inner.kind == ".." or len(inner.pool) > 1 for term in terms for inner in term.descend())
            or re.search("[\n%]", self._outline.code.written[total.start : total.end])
        ):
            return []
        arguments = ", ".join(self._writer.at_scale(term, scale) for term in terms)
        self._put(total.start, total.end, f"@{total.function[1:]}({arguments})")
        return terms

    def _convert(self, use: Use) -> None:
        """Converts the arguments of an input's or an output's atom."""
        needs: list[dict[tuple[str, int], list[Term]]] = []
        for terms in argument_lists(use):
            needs.append(defaultdict(list))
            for term, declared in zip(terms, self._scales.types(use, len(terms)), strict=False):
                if self._needs_variable(use, term, declared):
                    needs[-1][self._writer.on_one_line(term), places(declared)].append(term)
                else:
                    self._replace(term, self._writer.at_scale(term, places(declared)))
        if not any(needs):
            return
        is_tested = use.role == "tests"
        if any(need.keys() != needs[0].keys() for need in needs) or (
            is_tested and (use.scope or not self._is_negated_in_body(use))
        ):
            span = self._outline.code.span(use.term.start, use.term.end - use.term.start)
            advice = "give this atom a rule of its own, with no pool, and run `asppolicy upgrade` again"
            raise error(
                "upgrade", "the amount in this atom cannot be converted where it stands", span, advice
            )
        conditions = []
        for whole, scale in needs[0]:
            stem = whole if whole in self._names else "Amount"
            name = next(name for number in count(1) if (name := f"{stem}{number}") not in self._names)
            self._names.add(name)
            shift = f" * {10**scale}" if scale else ""
            conditions.append(f"{whole} = @trunc({name}{shift})")
            for term in (term for need in needs for term in need[whole, scale]):
                self._replace(term, name)
        if is_tested:
            self._put(use.term.start, use.term.start, "1 { ")
            self._put(use.term.end, use.term.end, f" : {', '.join(conditions)} }}")
        else:
            self._put(use.joint[0], use.joint[0], use.joint[1] + ", ".join(conditions))

    def _needs_variable(self, use: Use, term: Term, declared: Type) -> bool:
        """Arithmetic in its place would have to be solved for a whole variable, or could be a new fault."""
        if declared.kind != "decimal" or use.role == "derives":
            return False
        outline, scales, scale = self._outline, self._scales, declared.scale
        if use.role == "tests":
            leaves = (leaf for leaf in copied(term) if scales.key(outline, leaf))
            return any(scales.of(outline, x) != scale and scales.may_be_no_number(outline, x) for x in leaves)
        # Even a `number(0)` is fractional, and would make `/` exact.
        variables = (inner for inner in term.descend() if inner.kind == "variable")
        return solves_for_blank(term) or any(not 0 < scale == scales.of(outline, x) for x in variables)

    def _is_negated_in_body(self, use: Use) -> bool:
        return any(
            token.text in (":-", ":~") for token in self._outline.tokens if token.end <= use.term.start
        )

    def _replace(self, term: Term, text: str) -> None:
        if text != self._writer.source(term):
            self._put(term.start, term.end, self._writer.with_layout(term.start, term.end, text))

    def _put(self, start: int, end: int, text: str) -> None:
        code = self._outline.code
        self._edits.append(Edit(code.source.file, code.start + start, code.start + end, text))


def _types_in(written: Written | None) -> Iterator[Written]:
    if written:
        yield written
        for argument in written.arguments or ():
            yield from _types_in(argument[1])


def _renamed(written: Written | None) -> Written | None:
    if written is None or written.word != "table":
        is_decimal = written and written.word == "decimal"
        return (
            written._replace(word=written.word.update(value="number")) if written and is_decimal else written
        )
    return written._replace(arguments=[(name, _renamed(inner)) for name, inner in written.arguments or ()])


def _arguments(declaration: Declaration) -> list[Type]:
    """The type of each argument of its predicate."""
    arity = declaration.predicates[0][1]
    columns = [column for _, column in declaration.type.columns]
    return (
        [*[Type("int", low=1)] * (arity - len(columns)), *columns] if columns else [declaration.type] * arity
    )


def mixture(span: Span | None) -> PolicyError:
    return error("upgrade", "the policy has `decimal`s, and yet uses the new language", span, _HALF_DONE)
