"""`diff`: two policies are proved equivalent, or each way in which they differ gets a real case."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from asp_policy._analysis.alignment import with_old_filters, with_old_names, with_srg_names
from asp_policy._analysis.diff_results import Difference, DiffResult, changes
from asp_policy._analysis.impact import Tally
from asp_policy._analysis.progress import Progress, silent
from asp_policy._analysis.stored_cases import named_cases, readable, stored_facts
from asp_policy._base.caching import lazy
from asp_policy._base.errors import LimitError, PolicyError, Span, error
from asp_policy._base.limits import Budget
from asp_policy._engine import (
    Engine,
    Inquiry,
    Question,
    Undecidable,
    Unproved,
    Worlds,
    run_all,
    search,
    write_output,
)
from asp_policy._english.text import counted
from asp_policy._model.facts import FactReader
from asp_policy._model.formula import All, Formula, HasValue, Holds
from asp_policy._model.model import NONE, Facts, Model, Type, identity, require_filled
from asp_policy._model.pairing import NEW, OLD, common_json, common_type
from asp_policy._model.rewriting import (
    TOTAL_COST,
    derived,
    normal_form,
    paid_at,
    predicates_in,
    priorities,
    with_costs,
)
from asp_policy._model.slots import blank_tables
from asp_policy._model.symbols import order_key
from asp_policy._model.values import write_facts
from asp_policy._model.verdicts import Verdict
from asp_policy._queries.check import check
from asp_policy._queries.comparison import Atoms, Counterexample, PolicyComparison, SideAlone
from asp_policy._queries.decide import decide
from asp_policy._queries.defects import case_status
from asp_policy._queries.results import CheckResult, CitedRule, DecideResult, cited_rule
from asp_policy._syntax.problems import MOST_SHOWN

_MOST_ROWS = 12
_CASES_SHARE, _SAMPLING_SHARE = 0.8, 0.4  # of the time that is left, at most
_BREAKING = "the cases that break them"

_Checks = dict[str, Callable[[Budget], Difference | None]]

# One whole statement, with no comment, string or call of a function in it.
_PLAIN = re.compile(r'#show((?:[^."%@]|\.\.)*)\.')
_NAME = re.compile(r"(?<![\w'#])(?!not\b)(_*[a-z][\w']*)(\(\s*[^\s)])?")


def diff(
    old: Engine, new: Engine, budget: Budget, cases: object = None, progress: Progress = silent
) -> DiffResult:
    """`cases` are real ones, on which to measure the change: see `named_cases`."""
    identities = (identity(side.model) for side in (old, new))
    before, after, renames = with_srg_names(old.model, new.model)
    blank = DiffResult(None, *identities, changes=(*renames, *changes(before, after)))  # type: ignore[misc,arg-type]
    found: dict[str, Difference] = {}
    for side in old, new:
        require_filled(side.model, side.needed(list(side.model.outputs)))
    leads: dict[str, Facts] = {}
    try:
        first = old if before is old.model else Engine(before, budget)
        second = new if after is new.model else Engine(after, budget)
        examples: dict[str, dict[str, Any]] = {}
        if cases is not None:
            with Budget(budget.remaining() * _CASES_SHARE, budget.memory_mb) as share:
                tally = Tally(first, second, share)
                impact = tally.of(named_cases(cases, before, after, share), progress)
            blank, examples = replace(blank, cases=impact), tally.examples
        progress("trying samples")
        checks, doubts = _plan(first, second, budget, examples, found, leads)
    except LimitError as limit:
        return replace(blank, reason=limit.diagnostics[0].message)

    def run(subject: str, share: Budget) -> None:
        if difference := checks[subject](share):
            found[subject] = difference

    def starting(subject: str, _: int) -> None:
        progress(f"{counted(len(found), 'difference')} so far; comparing {subject}")

    # What a sample has shown is written up first, one at a time, so that a short limit still yields some.
    unfinished: dict[str, list[str]] = {}
    for subjects in (
        *([subject] for subject in leads),
        [subject for subject in checks if subject not in leads],
    ):
        for subject, reason in run_all({s: partial(run, s) for s in subjects}, budget, starting).items():
            unfinished.setdefault(reason, []).append(subject)
    if blank.cases and blank.cases.outputs and not found and not unfinished:
        doubts.append("some of the cases change, though no difference was confirmed")
    doubts += [f"as to {', '.join(subjects)}: {reason}" for reason, subjects in unfinished.items()]
    return replace(
        blank,
        equivalent=False if found else None if doubts else True,
        differences=tuple(found[subject] for subject in checks if subject in found),
        reason="; ".join(doubts) or None,
    )


def _plan(
    old: Engine,
    new: Engine,
    budget: Budget,
    examples: dict[str, dict[str, Any]],
    found: dict[str, Difference],
    leads: dict[str, Facts],
) -> tuple[_Checks, list[str]]:
    """The checks, by what each is about, and the doubts that none of them can remove.

    `leads` gets a case for each check that one of the `examples`, by output, or a sample settles.
    """
    shared = [name for name in old.model.inputs if name in new.model.inputs]
    types = {name: common_type(old.model.inputs[name].type, new.model.inputs[name].type) for name in shared}
    if retyped := [name for name, common in types.items() if common is None]:
        doubt = f"the outputs were not compared, as `{retyped[0]}` is now another kind of value"
        return {"the cases that they take": partial(_unreadable_case, old, new)}, [doubt]
    doubts = _uncompared_shows(old.model, new.model)
    timed = [name for name, common in types.items() if common and _has_time(common)]
    if timed and old.model.timezone != new.model.timezone:
        doubts.append(f"a value of `{timed[0]}` that has no offset is not read in the same time zone")
    before, after = old.reader.paths, new.reader.paths
    for name in shared:
        was, now = before.columns.get(name, {}), after.columns.get(name, {})
        if before.inputs[name] != after.inputs[name] or any(was[c] != now[c] for c in was if c in now):
            doubts.append(f"`{name}` is not read from the same place in the caller's object")
    reworded = with_old_filters(old.model, with_old_names(old.model, new.model, budget), budget)
    models = _priced(old.model, reworded)
    comparison = PolicyComparison(models[OLD], models[NEW], budget, _MOST_ROWS)
    examiner = _Examiner({OLD: old, NEW: new}, models, comparison, budget)
    for name, example in examples.items():
        leads |= {f"`{name}`": facts for facts in readable(comparison.engine, [example], budget)}
    with Budget(budget.remaining() * _SAMPLING_SHARE, budget.memory_mb) as share, suppress(LimitError):
        stored = [write_facts(e.model, facts) for e in (new, old) for facts in stored_facts(e, share)]
        cases = [*leads.values(), *readable(comparison.engine, stored, share)]
        for output, facts in comparison.samples(
            [n for n in comparison.outputs if n not in examples], cases, share
        ):
            leads[f"`{output}`" if output else _BREAKING] = facts

    def examined(kind: str, output: str | None, example: Counterexample | None) -> Difference | None:
        return examiner.difference(kind, output, example) if example else None

    def in_output(name: str, share: Budget) -> Difference | None:
        return examined("value", name, comparison.in_outputs([name], share, leads.get(f"`{name}`")))

    def values_differ() -> bool:
        return any(difference.kind in ("value", "combination") for difference in found.values())

    def in_combination(share: Budget) -> Difference | None:
        if values_differ():
            return None
        return examined("combination", None, comparison.in_outputs([*comparison.outputs], share))

    def in_cost(share: Budget) -> Difference | None:
        names = [] if values_differ() else [*comparison.outputs]
        return examined("cost", None, comparison.in_outputs([*names, TOTAL_COST], share))

    checks: _Checks = {
        "the cases that they take": lambda share: examined("scope", None, comparison.in_scope(share)),
        _BREAKING: lambda share: examined(
            "breaking", None, comparison.in_breaking(share, leads.get(_BREAKING))
        ),
    }
    for name in {**old.model.outputs, **new.model.outputs}:
        check = (
            partial(in_output, name) if name in comparison.outputs else partial(_lone_output, examiner, name)
        )
        checks[f"`{name}`"] = check
    if comparison.leaves_choices and len(comparison.outputs) > 1:
        checks["the outputs that go together"] = in_combination
    if comparison.has_costs:
        checks["the costs"] = in_cost
    return checks, doubts


def _has_time(declared: Type) -> bool:
    return declared.kind == "datetime" or any(column.kind == "datetime" for _, column in declared.columns)


def _priced(old: Model, new: Model) -> dict[str, Model]:
    """Only the order of priorities matters, so as many on each side are paired off in order."""
    before, after = priorities(old), priorities(new)
    levels = dict(zip(after, before, strict=True)) if before and after and len(before) == len(after) else None
    return {OLD: with_costs(old), NEW: with_costs(new, levels)}


class _PolicyRun:
    """What one policy makes of a case in JSON. It reads the inputs and the columns that it declares."""

    def __init__(self, engine: Engine, case: dict[str, Any], budget: Budget) -> None:
        self.budget = budget
        self._engine = engine
        own = {}
        for name, declared in engine.model.inputs.items():
            if name not in case:
                continue
            # A null in a case says that there is none, which a type that is not optional must refuse.
            value, columns = NONE if case[name] is None else case[name], dict(declared.type.columns)
            if columns and isinstance(value, list) and all(isinstance(row, dict) for row in value):
                value = [
                    {key: NONE if cell is None else cell for key, cell in row.items() if key in columns}
                    for row in value
                ]
            own[name] = value
        self.facts: Facts | None = None  # None if the policy refuses them
        try:
            self.facts = FactReader(engine.model).read(own, budget)
        except LimitError:
            raise
        except PolicyError:
            pass
        self._decided: dict[str, dict[str, Any]] = {}

    def _inquiry(self, question: Question) -> Inquiry:
        assert self.facts is not None
        return Inquiry(self._engine, question, self.facts, self.budget)

    @lazy
    def status(self) -> tuple[str, list[int]]:
        """Whether the case gets a sound result and, if not, the rules to blame."""
        if self.facts is None:
            return "rejected", []
        return case_status(self._inquiry(Question()))

    def _output(self, name: str) -> dict[str, Any]:
        if name not in self._decided:
            result = decide(self._inquiry(Question(outputs=(name,))), DecideResult("undecided", None, {}))
            self.budget.check()
            if result.status == "undecided":
                raise Unproved(f"a case was found, but it could not be confirmed: {result.reason}")
            self._decided[name] = result.outputs[name]
        return self._decided[name]

    def settles(self, name: str) -> bool:
        return bool(self._output(name)["settled"])

    def value(self, name: str) -> Any:
        """The value that `decide` gives or, where the policy leaves a choice, what it says is possible."""
        output = self._output(name)
        extent = {key: value for key, value in output.items() if key not in ("settled", "missing")}
        return output["value"] if output["settled"] else extent

    def cited(self, claim: Formula) -> tuple[CitedRule, ...]:
        """Running out of time here must not lose the difference, so it has only half of what is left."""
        with Budget(self.budget.remaining() / 2, self.budget.memory_mb) as share:
            inquiry = replace(self._inquiry(Question(claim)), budget=share)
            return check(inquiry, CheckResult(Verdict.UNDECIDED, "", None, {})).rules

    def rules(self, indices: Iterable[int]) -> tuple[CitedRule, ...]:
        model = self._engine.model
        return tuple(cited_rule(model, model.rules[index]) for index in sorted(set(indices)))


class _Examiner:
    """Turns a counterexample into a case that each policy, asked alone, confirms and explains.

    `priced` holds the models as they were compared, with their costs as an output.
    """

    def __init__(
        self,
        engines: dict[str, Engine],
        priced: dict[str, Model],
        comparison: PolicyComparison,
        budget: Budget,
    ) -> None:
        self.engines = engines
        self.comparison = comparison
        self._priced = {
            side: engine if priced[side] is engine.model else Engine(priced[side], budget)
            for side, engine in engines.items()
        }
        self._levels = {side: paid_at(model) for side, model in priced.items()}
        self._edited: dict[str, list[int]] = {}

    def runs(self, facts: Facts, budget: Budget) -> tuple[dict[str, Any], dict[str, _PolicyRun]]:
        """A case of the paired model as JSON, and each policy's view of it."""
        models = [engine.model for engine in self.engines.values()]
        case = {
            name: common_json(facts[name], d.type, [m.inputs[name].type for m in models if name in m.inputs])
            for name, d in self.comparison.engine.model.inputs.items()
        }
        return case, {side: _PolicyRun(engine, case, budget) for side, engine in self.engines.items()}

    def difference(self, kind: str, output: str | None, found: Counterexample) -> Difference:
        found.tidy(None if kind == "scope" else self.comparison.grain)
        case, runs = self.runs(found.facts(), found.budget)
        if kind in ("scope", "breaking"):
            return _by_status(kind, case, runs, self.edited)
        lone = found.atoms()
        other = NEW if found.owner == OLD else OLD
        _confirm(
            self._alone(found.owner, runs, lone).can_match(lone)
            and not self._alone(other, runs, lone).can_match(lone)
        )
        common = self.comparison.outputs
        values = {
            name: write_output(common[name], atoms) for name, atoms in lone.items() if name != TOTAL_COST
        }
        old: Any
        new: Any
        if kind == "cost":
            old, new = (
                self._alone(side, runs, lone).least_cost(lone, self._levels[side]) for side in (OLD, NEW)
            )
            if old is None or new is None:  # an earlier check ran out of time, and this one did its work
                kind = "combination"
        if kind == "value":
            assert output is not None
            old, new = (run.value(output) for run in runs.values())
        elif kind == "combination":
            old, new = ("possible" if side == found.owner else "impossible" for side in (OLD, NEW))
        choice = output is None or not all(run.settles(output) for run in runs.values())
        old_rules, new_rules = (self._responsible(side, runs, lone, found.owner, kind) for side in runs)
        difference = Difference(kind, output, case, old, new, old_rules, new_rules)
        return replace(difference, only_in=found.owner, outputs=values) if choice else difference

    def _alone(self, side: str, runs: dict[str, _PolicyRun], names: Iterable[str]) -> SideAlone:
        engine, run = self._priced[side], runs[side]
        question = Question(outputs=tuple(name for name in names if name in engine.model.outputs))
        inquiry = Inquiry(engine, question, run.facts or {}, run.budget)
        return SideAlone(inquiry, names, self.comparison.orders[side])

    def _responsible(
        self, side: str, runs: dict[str, _PolicyRun], lone: Atoms, owner: str, kind: str
    ) -> tuple[CitedRule, ...]:
        """What `check` cites for the part of the result that differs; failing that, the edited rules."""
        cited: tuple[CitedRule, ...] = ()
        if kind != "cost":
            with suppress(LimitError, Undecidable):
                cited = runs[side].cited(self._claim(side, runs, lone, owner))
        edited = runs[side].rules(self.edited(side))
        return tuple(sorted(cited, key=lambda rule: rule not in edited)) or edited

    def _claim(self, side: str, runs: dict[str, _PolicyRun], lone: Atoms, owner: str) -> Formula:
        other = self._alone(NEW if owner == OLD else OLD, runs, lone)
        usual = other.some_atoms()
        parts: list[Formula] = []
        for name in (name for name in lone if name != TOTAL_COST):
            scalar = self.comparison.outputs[name].kind not in ("bool", "set", "table", "atoms")
            if side != owner and not runs[side].settles(name):  # why can it not be so?
                ours, theirs = lone[name], other.candidates(name)
                differing = ours | theirs
            else:
                ours = lone[name] if side == owner else usual[name]
                differing = lone[name] ^ usual[name]
            for args in sorted(ours if scalar else differing, key=lambda args: order_key(("", *args))):
                parts.append(Holds(name, self.comparison.orders[side][name].own(args), args not in ours))
            if scalar and not ours:
                parts.append(HasValue(name, negated=True))
        return All(tuple(parts))

    def edited(self, side: str) -> list[int]:
        """The rules with a statement that the other policy lacks, or that read a fact which it lacks."""
        if side not in self._edited:
            theirs = {
                normal_form(item) for item in self.engines[NEW if side == OLD else OLD].model.statements
            }
            own = self.engines[side].model.statements
            changed = [item for item in own if normal_form(item) not in theirs]
            data = {p for item in changed if item.rule is None and not item.body for p in derived(item)}
            changed += [item for item in own if not data.isdisjoint(predicates_in(item))]
            rules = (item.rule for item in changed)
            self._edited[side] = [rule for rule in dict.fromkeys(rules) if rule is not None]
        return self._edited[side]


def _confirm(holds: bool) -> None:
    if not holds:
        raise error("internal", "internal failure: the policies do not differ on the case that was found")


def _by_status(
    kind: str, case: dict[str, Any], runs: dict[str, _PolicyRun], edited: Callable[[str], list[int]]
) -> Difference:
    (old, old_rules), (new, new_rules) = (run.status for run in runs.values())
    _confirm(old != new)
    if kind == "breaking":  # the side that does not break has no rule to blame, but it may have been edited
        old_rules, new_rules = old_rules or edited(OLD), new_rules or edited(NEW)
    return Difference(kind, None, case, old, new, runs[OLD].rules(old_rules), runs[NEW].rules(new_rules))


def _some_case(engine: Engine, budget: Budget) -> dict[str, Any] | None:
    """A case with a world and, if that can be, a row in each table."""

    def probe(inquiry: Inquiry) -> dict[str, Any] | None:
        worlds = Worlds(inquiry)
        world = worlds.find(worlds.sound)
        return None if world is None else write_facts(engine.model, world.facts())

    rows = blank_tables(engine.model, dict.fromkeys(engine.program.tables, 1))
    inquiry = Inquiry(engine, Question(), {}, budget)
    return search(inquiry.about(rows), probe) or search(inquiry, probe)


def _lone_output(examiner: _Examiner, name: str, budget: Budget) -> Difference | None:
    """An output that one side lacks, or has as another kind of value, differs wherever there is a world."""
    having = [side for side, engine in examiner.engines.items() if name in engine.model.outputs]
    found = examiner.comparison.with_worlds(name, budget)
    if found is None:
        return None
    case, runs = examiner.runs(found.facts(), budget)
    old, new = (runs[side].value(name) if side in having else None for side in (OLD, NEW))
    kind = "retyped" if len(having) == 2 else "removed" if having == [OLD] else "added"
    return Difference(kind, name, case, old, new)


def _unreadable_case(old: Engine, new: Engine, budget: Budget) -> Difference | None:
    """A case of one policy that the other cannot read, as an input is another kind of value there."""
    cases = [_some_case(engine, budget) or {} for engine in (old, new)]
    for case in cases[1] | cases[0], cases[0] | cases[1]:
        runs = {OLD: _PolicyRun(old, case, budget), NEW: _PolicyRun(new, case, budget)}
        if {run.status[0] for run in runs.values()} in (
            {"ok", "rejected"},
            {"partly faulty", "rejected"},
        ):
            return _by_status("scope", case, runs, lambda side: [])
    return None


def _uncompared_shows(old: Model, new: Model) -> list[str]:
    """An unnamed shown term is no output: a doubt, unless both show the same, and outputs settle it."""
    if old.digest == new.digest:
        return []
    if any(len(model.warnings) >= MOST_SHOWN and not model.inputs for model in (old, new)):
        return ["there are too many warnings to tell whether a `#show` was left out"]
    before, after = (
        {_settled_text(model, item.span) for item in model.warnings if item.code == "unnamed-show"}
        for model in (old, new)
    )
    if before == after and None not in before:
        return []
    return ["a `#show` of a term with no name was not compared (give it one, as in `#show total(X)`)"]


def _settled_text(model: Model, span: Span | None) -> str | None:
    """The statement, if its text and the outputs are all that its meaning rests on."""
    plain = span and _PLAIN.match(span.text, span.column - 1)
    if not plain:
        return None
    shown = {predicate for output in model.outputs.values() for predicate in output.predicates}
    hidden = {p[0].lstrip("-") for item in model.statements for p in derived(item) if p not in shown}
    # A shown term of the same name would be mixed with the predicate's atoms in one output.
    hidden |= {name.lstrip("#-") for name, _ in shown if name[0] == "#"}
    text = plain[1]
    for match in re.finditer(r"[\w']+", text):
        name = _NAME.match(text, match.start())
        if name and (not name[2] or name[1] in hidden):  # a bare name may be a `#const`
            return None
    return text.strip()
