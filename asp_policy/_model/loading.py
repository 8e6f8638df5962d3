"""Reads a policy into its model, or reports everything that is wrong with it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, NamedTuple, cast

from asp_policy._base.errors import LimitError, PolicyError, Span, error
from asp_policy._base.files import normalise, read_file, too_large
from asp_policy._base.limits import MAX_POLICY_BYTES, Budget, collector_paused
from asp_policy._model.builtins import BUILTINS
from asp_policy._model.checks import check_program
from asp_policy._model.column_predicates import add_column_predicates
from asp_policy._model.dates import instant_number
from asp_policy._model.declarations import declare
from asp_policy._model.elaboration import elaborated
from asp_policy._model.helpers import declare_helpers
from asp_policy._model.literal_checks import refuse_ambiguous
from asp_policy._model.load_options import PLAIN, LoadOptions, overrides, refuse_unknown
from asp_policy._model.model import Model, Rule, shown_atom, shown_outputs
from asp_policy._model.paths import ambiguous_paths
from asp_policy._model.sharing import check_sharing
from asp_policy._model.statements import (
    Defined,
    Entry,
    Filler,
    PlainFacts,
    Unchecked,
    defined_name,
    resolve_constants,
)
from asp_policy._model.types import Types
from asp_policy._model.values import BadValue
from asp_policy._syntax.annotations import Annotation
from asp_policy._syntax.includes import Files, Included, Item
from asp_policy._syntax.problems import Problems, short
from asp_policy._syntax.source import Broken, Code, Source
from asp_policy._syntax.spelling import show
from asp_policy._syntax.statements import Definition, Listing, Parsed, Parser, RuleForm, Shapes, ShownTerm
from asp_policy._syntax.tree import (
    Atom,
    Constant,
    Operation,
    Signature,
    Statement,
    descend,
    head_atoms,
    parts,
)

# What loading holds in memory, roughly.
_STATEMENT_BYTES = 700
_SYMBOL_BYTES = 150


class Texts(NamedTuple):
    """All that a policy was read from."""

    name: str  # unless the policy names itself
    language: str
    file: str
    text: str
    included: list[tuple[str, str] | None]  # see `Files.opened`


def load_model(path: str | os.PathLike[str], budget: Budget, options: LoadOptions = PLAIN) -> Model:
    return read_model(load_source(path, budget), budget, options)


def load_source(path: str | os.PathLike[str], budget: Budget) -> Source:
    file = os.fsdecode(path)
    return Source(file, read_file(file, MAX_POLICY_BYTES, budget))


def read_model(source: Source, budget: Budget, options: LoadOptions = PLAIN) -> Model:
    """`source` is that of a file on disk."""
    return read_with_texts(source, budget, options)[0]


def read_with_texts(source: Source, budget: Budget, options: LoadOptions) -> tuple[Model, Texts]:
    name, extension = os.path.splitext(os.path.basename(source.file))
    if extension.lower() == ".srg":
        return _read_srg(source, name, budget, options), Texts(name, "srg", source.file, source.text, [])
    reader = _Reader(budget, options)
    return reader.read(source, name, on_disk=True), Texts(name, "lp", source.file, source.text, reader.opened)


def read_texts(texts: Texts, budget: Budget, options: LoadOptions) -> Model:
    """The same model again. No file is read."""
    source = Source(texts.file, texts.text)
    if texts.language == "srg":
        return _read_srg(source, texts.name, budget, options)
    reader = _Reader(budget, options)
    reader.replayed = iter(texts.included)
    return reader.read(source, texts.name, on_disk=False)


def read_unsaved(
    texts: Mapping[str, str],
    budget: Budget,
    options: LoadOptions = PLAIN,
    shapes: Shapes | None = None,
    *,
    checked: bool = True,
) -> Model:
    """A `.lp` policy on disk, with these texts in place of its files. The main file comes first.

    Unless it is `checked`, no error is raised, and the model is fit only to be looked at.
    """
    file = next(iter(texts))
    reader = _Reader(budget, options, shapes)
    reader.unsaved, reader.is_checked = texts, checked
    return reader.read(Source(file, texts[file]), os.path.splitext(os.path.basename(file))[0], on_disk=True)


def parse_model(
    text: str, budget: Budget, name: str = "policy", language: str = "lp", options: LoadOptions = PLAIN
) -> Model:
    if language not in ("lp", "srg"):
        raise error("usage", f'the language must be "lp" or "srg", not {language!r}')
    if len(text) > MAX_POLICY_BYTES:
        raise too_large(name, MAX_POLICY_BYTES)
    source = Source(name, normalise(text))
    if language == "srg":
        return _read_srg(source, name, budget, options)
    return _Reader(budget, options).read(source, name, on_disk=False)


def _read_srg(source: Source, name: str, budget: Budget, options: LoadOptions) -> Model:
    from asp_policy._model.srg import read_srg

    refuse_unknown(options, {})
    return read_srg(source, name, budget)


@dataclass(slots=True, eq=False)
class _Block:
    """The statements under one `rule`, `assume` or `domain`, or the unnamed rules that start on one line."""

    span: Span
    annotation: Annotation | None = None
    code: list[str] = field(default_factory=list)
    has_errors: bool = False


_COMPUTES = re.compile(r"[/*@]")  # only such a statement has an operation that its types can change


class _Reader:
    def __init__(self, budget: Budget, options: LoadOptions = PLAIN, shapes: Shapes | None = None) -> None:
        self._options = options
        self._budget = budget
        self._problems = Problems(budget)
        self._parser = Parser(budget, shapes)
        self._program = Unchecked()
        self._policy: Annotation | None = None
        self._named: dict[str, _Block] = {}
        self._statements: list[tuple[Parsed, _Block | None]] = []
        self._helpers: list[Annotation] = []
        self._shared: set[Signature] = set()
        self._bytes = 0
        self._definitions: list[tuple[Parsed, Definition]] = []
        self._listed: dict[Signature, Span] | None = None  # by `#show p/1`; `#show.` lists nothing
        self.unsaved: Mapping[str, str] = {}
        self.is_checked = True
        self.opened: list[tuple[str, str] | None] = []
        self.replayed: Iterator[tuple[str, str] | None] | None = None

    @collector_paused()
    def read(self, source: Source, name: str, *, on_disk: bool) -> Model:
        program, problems = self._program, self._problems
        files = Files(source, problems, self._options.include_path, on_disk=on_disk)
        files.unsaved, files.opened, files.replayed = self.unsaved, self.opened, self.replayed
        self._read_items(files.items(), included=False)
        if not source.text.strip():
            problems.warn("empty", "the policy is empty", source.span(0, 0), "was it saved?")
        self._fill_statements()
        check_sharing(program, self._shared, source, problems)
        helpers = declare_helpers(self._helpers, program, problems)
        add_column_predicates(program, problems)
        problems.add(*ambiguous_paths(program.inputs))
        policy = self._policy or Annotation("policy", [])
        zone = policy.properties.get("timezone")
        types = cache(
            lambda: Types(
                program.inputs, program.outputs, program.statements(), self._budget, share_units=False
            )
        )
        check_program(program, types() if program.annotated else None, zone, problems)
        statements = self._elaborated(types, zone)
        if self.is_checked:
            problems.raise_errors()
        if not program.annotated:
            program.outputs = shown_outputs(self._shown())
        return Model(
            name=str(policy.name or name),
            file=source.file,
            digest=self._options.digest(files.digest()),
            inputs={name: item for name, item in program.inputs.items() if not item.is_data},
            data={name: item for name, item in program.inputs.items() if item.is_data},
            outputs=program.outputs,
            rules=tuple(program.rules),
            statements=statements,
            title=policy.text,
            context=policy.properties.get("context"),
            source=policy.properties.get("source"),
            timezone=policy.properties.get("timezone"),
            warnings=problems.warnings(),
            annotated=program.annotated,
            options=self._options,
            helpers=helpers,
            columns=program.columns,
        )

    def _elaborated(self, types: Callable[[], Types], zone: str | None) -> tuple[Statement, ...]:
        program = self._program
        statements = program.statements()
        for at, entry in enumerate(program.entries):
            if not (self._definitions or _COMPUTES.search(entry.parsed.code.text)):
                continue
            self._problems.budget.check()
            calls = [
                n for n in descend(parts(entry.statement.head, entry.statement.body)) if type(n) is Operation
            ]
            for call in calls:
                self._check_zone(entry, call, zone)
            if calls:
                statements[at] = elaborated(entry.statement, types())
        return tuple(statements)

    def _check_zone(self, entry: Entry, call: Operation, zone: str | None) -> None:
        if call.op == "@datetime" and isinstance(text := call.args[0], Constant):
            try:
                instant_number(text.value, zone)
            except BadValue as bad:
                message = f"{short(show(text.value))} is not an instant" + (
                    f": {bad.cause}" if bad.cause else ""
                )
                self._problems.error("bad-date", message, entry.span(text), bad.advice)
        elif (
            call.op not in ("..", "@datetime")
            and not zone
            and "zone" in BUILTINS[call.op].parameters.values()
        ):
            message = f"`{call.op}` reads the local clock, but the policy has no timezone"
            advice = 'name one: `%@ policy timezone "Europe/Berlin"`, or "UTC"'
            self._problems.error("timezone", message, entry.span(call), advice)

    def _read_items(self, items: Iterator[Item], *, included: bool) -> None:
        block: _Block | None = None
        for item in items:
            if isinstance(item, Included):
                self._read_items(item.items, included=True)
            elif isinstance(item, Annotation):
                block = self._annotate(item, included)
            elif (isinstance(item, Broken) or not self._parse(item, block)) and block:
                block.has_errors = True

    def _annotate(self, annotation: Annotation, included: bool) -> _Block | None:
        self._program.annotated = True
        name, problems = annotation.name, self._problems
        if annotation.keyword == "policy":
            self._set_policy(annotation, included)
        elif name is None:
            return None
        elif annotation.keyword in ("input", "output", "data"):
            self._declare(annotation, name)
        elif annotation.keyword == "shared":
            self._shared.add((str(name), annotation.arity))
        elif annotation.keyword == "helper":
            self._helpers.append(annotation)
        elif earlier := self._named.get(name):
            advice = f"it is first used at {_place(earlier.span)}; give each rule a name of its own"
            problems.error("duplicate", f"the name `{name}` is used twice", annotation.span(), advice)
        else:
            block = self._named[str(name)] = _Block(annotation.span(), annotation)
            return block
        return None

    def _set_policy(self, annotation: Annotation, included: bool) -> None:
        if included:
            # The file may be a policy in its own right, but its times must not shift with who includes it.
            zone = annotation.properties.get("timezone")
            if zone and zone != (self._policy and self._policy.properties.get("timezone")):
                message = "an included file cannot set the policy's `timezone`"
                advice = f'add `timezone "{zone}"` to the main file\'s `policy` line, above the `#include`'
                self._problems.error("timezone", message, annotation.span(), advice)
        elif self._policy:
            advice = f"the first is at {_place(self._policy.span())}; remove one"
            self._problems.error("duplicate", "there are two `policy` lines", annotation.span(), advice)
        else:
            self._policy = annotation

    def _declare(self, annotation: Annotation, name: str) -> None:
        program, problems = self._program, self._problems
        table = program.outputs if annotation.keyword == "output" else program.inputs
        earlier = program.inputs.get(name) or program.outputs.get(name)
        if earlier and earlier.span:
            message = f"`{name}` is {'declared twice' if name in table else 'both an input and an output'}"
            advice = f"it is first declared at {_place(earlier.span)}"
            problems.error("duplicate", message, annotation.span(), advice)
            return
        try:
            table[str(name)] = declare(annotation)
        except PolicyError as problem:
            problems.add(*problem.diagnostics)
            problems.doubt(f"{name} {name.lower()}")

    def _parse(self, code: Code, block: _Block | None) -> bool:
        try:
            parsed = self._parser.parse(code)
        except LimitError:
            raise
        except PolicyError as problem:
            self._problems.add(*problem.diagnostics)
            self._problems.doubt(code.text)
            return False
        self._bytes += len(parsed.forms) * _STATEMENT_BYTES + parsed.size * _SYMBOL_BYTES
        if self._bytes > self._budget.memory_mb * 2**20:
            raise self._budget.out_of_memory()
        form = parsed.forms[0] if parsed.forms else None
        if isinstance(form, RuleForm | ShownTerm):
            self._statements.append((parsed, block))
        elif isinstance(form, Definition):
            self._definitions.append((parsed, form))
        elif isinstance(form, Listing):
            self._list(parsed, form)
        return True

    def _list(self, parsed: Parsed, listing: Listing) -> None:
        if listing.shown and self._listed is None:
            self._listed = {}
        if len(parsed.tokens) < 4:
            return
        name, arity = parsed.tokens[2:]
        if len(arity) > 9:
            self._problems.error("too-large", "no predicate has so many arguments", parsed.span(3))
            return
        signature = ("-" * listing.negated + name, int(arity, 0))
        if not listing.shown:
            self._program.defined.add(signature)
        elif self._listed is not None:
            self._listed.setdefault(signature, parsed.span(2))

    def _fill_statements(self) -> None:
        program, problems = self._program, self._problems
        declarations = [*program.inputs.values(), *program.outputs.values()]
        constants = resolve_constants(self._definitions, declarations, problems)
        if self._options.constants:
            constants = resolve_constants(self._overridden(constants), declarations, problems)
        program.definitions = [defined.entry for defined in constants.values() if defined.entry]
        program.shown.update(self._listed or ())
        blocks: dict[_Block, int] = {}
        unnamed: dict[tuple[str, int], _Block] = {}
        background = PlainFacts(constants, self._budget)
        for parsed, block in self._statements:
            if block is None and (entry := background.entry(parsed)):
                program.entries.append(entry)
                program.derived.setdefault(entry.statement.head.signature, []).append(entry)  # type: ignore[union-attr]
                continue
            span, filler, rule = parsed.code.span(), Filler(parsed, constants), None
            if isinstance(parsed.forms[0], RuleForm):
                if block is None and not _is_fact(parsed.forms[0]):
                    block = unnamed.setdefault((span.file, span.line), _Block(span))
                if block:
                    block.code.append(parsed.code.written)
                    rule = blocks.setdefault(block, len(blocks))
            try:
                for form in parsed.forms:
                    self._budget.check()
                    if isinstance(form, RuleForm):
                        statement = Statement(filler.head(form.head), filler.body(form.body), rule, span)
                        self._add(Entry(statement, parsed, form))
                    elif isinstance(form, ShownTerm) and not program.annotated:
                        self._show(parsed, form, filler, span)
                    elif isinstance(form, ShownTerm):
                        read = descend(filler.body(form.body))
                        program.shown.update(node.signature for node in read if isinstance(node, Atom))
            except LimitError:
                raise
            except PolicyError as problem:
                problems.add(*problem.diagnostics)
                problems.doubt(parsed.code.text)
                if block:
                    block.has_errors = True
        self._name_rules(list(blocks))

    def _overridden(self, constants: dict[str, Defined]) -> list[tuple[Parsed, Definition]]:
        self._problems.raise_errors()  # a constant may only seem unknown because its line could not be read
        refuse_unknown(self._options, constants)
        refuse_ambiguous(self._options, constants)
        terms = {name: defined.term for name, defined in constants.items()}
        texts = {
            name for name, term in terms.items() if isinstance(term, Constant) and type(term.value) is str
        }
        new = overrides(self._options, texts, self._parser, self._problems)
        return [*(pair for pair in self._definitions if defined_name(pair[0]) not in new), *new.values()]

    def _add(self, entry: Entry) -> None:
        self._program.entries.append(entry)
        for atom, _ in head_atoms(entry.statement.head):
            if not atom.negations:
                deriving = self._program.derived.setdefault(atom.signature, [])
                if not deriving or deriving[-1] is not entry:
                    deriving.append(entry)

    def _show(self, parsed: Parsed, form: ShownTerm, filler: Filler, span: Span) -> None:
        if atom := shown_atom(filler.term(form.term)):
            statement = Statement(atom, filler.body(form.body), None, span)
            self._add(Entry(statement, parsed, RuleForm(Atom("", (form.term,)), form.body)))
        else:
            message = "this `#show` is left out: an output needs a name"
            self._problems.warn("unnamed-show", message, span, "wrap the term in one, as in `#show total(X)`")

    def _name_rules(self, blocks: list[_Block]) -> None:
        taken = set(self._named)
        for block in blocks:
            self._budget.check()
            code, annotation = "\n".join(block.code), block.annotation
            if annotation:
                kind = cast(Literal["rule", "assume", "domain"], annotation.keyword)
                context, source = map(annotation.properties.get, ("context", "source"))
                rule = Rule(str(annotation.name), kind, annotation.text, block.span, code, context, source)
            else:
                name, copy = f"line_{block.span.line}", 1
                while name in taken:  # by the same line of another file
                    copy += 1
                    name = f"line_{block.span.line}_{copy}"
                taken.add(name)
                rule = Rule(name, "rule", None, block.span, code)
            self._program.rules.append(rule)
        for name, block in self._named.items():
            if block.has_errors:
                self._program.incomplete.add(name)
            elif not block.code and block.annotation:
                keyword = block.annotation.keyword
                report = self._problems.error if keyword == "domain" else self._problems.warn
                advice = "a name covers the rules and facts below it, up to the next `%@` declaration"
                report("empty-rule", f"`{keyword} {name}` names no statement", block.span, advice)

    def _shown(self) -> dict[Signature, Span]:
        """As in clingo, showing a term hides nothing; only `#show p/1.` and `#show.` do."""
        derived = {
            signature: entries[0].statement.span for signature, entries in self._program.derived.items()
        }
        if self._listed is None:
            return derived
        for (name, arity), span in self._listed.items():
            if (name, arity) not in derived and (name, arity) not in self._program.defined:
                self._problems.warn("underived", f"`{name}/{arity}` is shown, but no rule derives it", span)
        return self._listed | {
            signature: span for signature, span in derived.items() if signature[0][0] == "#"
        }


def _is_fact(clause: RuleForm) -> bool:
    return isinstance(clause.head, Atom) and not clause.head.negations and not clause.body


def _place(span: Span) -> str:
    return f"{span.file}:{span.line}"
