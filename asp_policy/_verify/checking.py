"""What the solver checks of each kind of statement: that it is true, and that what it implies is too."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, partial
from typing import Any, TypeVar

from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._base.graphs import reachable
from asp_policy._engine import Engine, Inquiry, Question, Undecidable, cited_facts, cited_rules, verdict_of
from asp_policy._model.formula import (
    All,
    Compare,
    Formula,
    HasValue,
    Holds,
    Reference,
    Some,
    compared_names,
    leaves,
    names_in,
)
from asp_policy._model.model import NUMERIC, identity
from asp_policy._model.symbols import OPPOSITE
from asp_policy._model.values import write_facts
from asp_policy._model.verdicts import Missing, Verdict
from asp_policy._queries.check import check
from asp_policy._queries.narration import parts_played
from asp_policy._queries.results import CheckResult
from asp_policy._verify.cases import CELL, Case, Premise, type_of
from asp_policy._verify.reading import Statement
from asp_policy._verify.results import Flag
from asp_policy._verify.terms import Term

_Answer = TypeVar("_Answer")

VALID, INVALID, OPEN = Verdict.VALID, Verdict.INVALID, Verdict.OPEN
_RANKS = {INVALID: 0, OPEN: 1, VALID: 2}
_MOST_TRIALS = 40  # of sets of facts, in the search for one in which a reason counts
_SAMPLE_ROWS = (1, 0, 2, 3)
_LOOSE_FROM = 20  # steps. "Under 50 pounds" may mean up to 50, but "under 5 months" does not mean under 6


@dataclass(frozen=True, slots=True)
class Finding:
    """`claim` and `case` are the question whose explanation goes with the verdict."""

    verdict: Verdict
    claim: Formula
    case: Case
    flag: Flag | None = None
    example: tuple[Formula, Case] | None = None  # a counterexample is a world of the case where this holds
    reason: str | None = None


class _Unsettled(Exception):
    """A step of a check reached a limit."""


def negation(formula: Formula) -> Formula:
    if isinstance(formula, All | Some):
        return (Some if isinstance(formula, All) else All)(tuple(map(negation, formula.parts)))
    if isinstance(formula, Compare):
        return replace(formula, op=OPPOSITE[formula.op])
    return replace(formula, negated=not formula.negated)


def _parts(formula: Formula | None, joint: type[All] | type[Some] = All) -> tuple[Formula, ...]:
    if isinstance(formula, joint):
        return tuple(each for part in formula.parts for each in _parts(part, joint))
    return () if formula is None else (formula,)


def _swapped(formula: Formula, old: Formula, new: Formula) -> Formula:
    if isinstance(formula, All | Some):
        return type(formula)(tuple(_swapped(part, old, new) for part in formula.parts))
    return new if formula == old else formula


def _each(parts: tuple[Formula, ...]) -> Iterator[tuple[Formula, tuple[Formula, ...]]]:
    """Each part, with the others."""
    return ((part, parts[:at] + parts[at + 1 :]) for at, part in enumerate(parts))


class Checker:
    """`engine` has the terms as outputs. Readings mostly agree, so answers are remembered."""

    def __init__(self, engine: Engine, terms: dict[str, Term], timeout: float | None) -> None:
        self._engine, self._terms, self._timeout, self.model = engine, terms, timeout, engine.model
        self.verdict = cache(self._verdict)
        self.explained = cache(self._explained)
        self._cited = cache(self._cited_facts)
        self._at_work = cache(self._rules_at_work)
        self.finding = cache(self._finding)

    # Questions to the solver

    def _asked(self, query: Callable[[Inquiry], _Answer], claim: Formula, case: Case) -> _Answer:
        given = All(tuple(formula for _, formula in case.given)) if case.given else None
        question = self._engine.remembered((claim, given), partial(Question, claim, given))
        with self._engine.budget(self._timeout) as budget:
            return query(Inquiry(self._engine, question, case.facts, budget))

    def _verdict(self, claim: Formula, case: Case) -> Verdict:
        try:
            return self._asked(verdict_of, claim, case)
        except (Undecidable, LimitError):
            return Verdict.UNDECIDED

    def _explained(self, claim: Formula, case: Case) -> CheckResult:
        blank = CheckResult(Verdict.UNDECIDED, "", case.given_text, identity(self.model))
        return self._asked(lambda inquiry: check(inquiry, blank), claim, case)

    def _cited_facts(self, claim: Formula, case: Case) -> list[str]:
        """The names of the facts that its explanation would cite. Finding the rules costs far more."""
        if (verdict := self._settled(claim, case)) == OPEN:
            return []
        return list(self._asked(lambda inquiry: cited_facts(inquiry, verdict)[0], claim, case))

    def _rules_at_work(self, claim: Formula, case: Case) -> set[str]:
        """Those that a valid claim's explanation cites, and that the facts neither rule out nor defeat."""

        def query(inquiry: Inquiry) -> set[str]:
            rules = cited_rules(inquiry.about(cited_facts(inquiry, VALID)[0]), VALID, inquiry.facts)[0]
            return {
                step.rule for step in parts_played(inquiry, rules) if step.role in ("applies", "constrains")
            }

        try:
            return self._asked(query, claim, case)
        except (Undecidable, LimitError):
            raise _Unsettled("a limit was reached in finding the rules that apply") from None

    def unsettled(self, claim: Formula, case: Case) -> tuple[Missing, ...]:
        """The facts that would settle a claim."""
        is_open = self.verdict(claim, case) in (OPEN, Verdict.UNDECIDED)
        return self.explained(claim, case).missing if is_open else ()

    def example(self, formula: Formula, case: Case) -> dict[str, Any]:
        witness = self.verdict(formula, case) == OPEN and self.explained(formula, case).holds_when
        return witness.facts if witness else write_facts(self.model, case.facts)

    def _settled(self, claim: Formula, case: Case) -> Verdict:
        if (verdict := self.verdict(claim, case)) == Verdict.UNDECIDED:
            raise _Unsettled(self.explained(claim, case).reason)
        return verdict

    def _possible(self, parts: Iterable[Formula], case: Case) -> bool:
        return self._settled(All(tuple(parts)), case) in (VALID, OPEN)

    def _implication(self, conditions: tuple[Formula, ...], claim: Formula) -> Formula:
        """A comparison with no value fails even when it is negated, so that way out is spelt out."""
        compared = dict.fromkeys(name for part in conditions for name in compared_names(part))
        inputs = self.model.inputs
        absent = (HasValue(n, True) for n in compared if n not in inputs or inputs[n].type.optional)
        return Some((*map(negation, conditions), *absent, claim)) if conditions else claim

    def _under(self, conditions: tuple[Formula, ...], claim: Formula, case: Case) -> Verdict:
        """The claim's verdict wherever the conditions hold; `inconsistent` if they never do."""
        if not self._possible((*conditions, claim), case):
            return INVALID if self._possible(conditions, case) else Verdict.INCONSISTENT
        return VALID if self._settled(self._implication(conditions, claim), case) == VALID else OPEN

    # The names that a formula rests on

    def reads(self, *formulas: Formula) -> list[str]:
        names = (name for formula in formulas for name in names_in(formula))
        return [read for n in names for read in (self._terms[n].reads if n in self._terms else [n])]

    def _is_input(self, name: str) -> bool:
        return name in self.model.inputs or bool(CELL.fullmatch(name))

    def is_outcome(self, formula: Formula) -> bool:
        """Whether it speaks of something that the rules derive."""
        return not all(map(self._is_input, self.reads(formula)))

    def _inputs(self, *formulas: Formula) -> list[str]:
        """The inputs and cells that these name, or from which what they name is derived."""
        found = [name for name in self.reads(*formulas) if self._is_input(name)]
        for name in dict.fromkeys(name for formula in formulas for name in names_in(formula)):
            if self.is_outcome(Holds(name)):
                needed = reachable(self._engine.program.reads, self.model.outputs[name].predicates)
                found += [n for n, item in self.model.inputs.items() if item.predicates[0] in needed]
        return list(dict.fromkeys(found))

    def _without(self, case: Case, *formulas: Formula) -> Case:
        return case.without(self.model, self._inputs(*formulas))

    def _any_case(self, *formulas: Formula) -> Case:
        """No fact, but that a table has the rows whose cells are spoken of."""
        case = Case()
        cells = filter(None, map(CELL.fullmatch, self.reads(*formulas)))
        for rows, table in sorted((int(cell[2]), cell[1]) for cell in cells):
            case = case.plus(self.model, Premise("", table, rows))
        return case

    def missing(self, claim: Formula, case: Case) -> set[str]:
        if self._settled(claim, case) != OPEN:
            return set()
        if (found := self.explained(claim, case)).holds_when is None:  # then it lists every unknown
            raise _Unsettled(found.reason)
        names = {item.name for item in found.missing}
        return names | {name.partition("[")[0] for name in names}

    # The kinds of statement

    def _finding(self, statement: Statement, case: Case, answer: tuple[Statement, ...]) -> Finding:
        """`answer` has every statement of the same reading."""
        claim = statement.claim
        is_circular = statement.when and set(names_in(claim)) <= set(names_in(statement.when))
        if is_circular or (
            statement.kind not in ("fact", "conclusion", "reason", "general") and not self.is_outcome(claim)
        ):
            return Finding(Verdict.UNDECIDED, claim, case, "trivial")
        try:
            found = self._of_kind(statement, case, answer)
            more = self._implications(statement, found, answer) if found.verdict == VALID else ()
            return next((each for each in more if each.verdict != VALID), found)
        except _Unsettled as limit:
            return Finding(Verdict.UNDECIDED, claim, case, reason=limit.args[0])
        except PolicyError as problem:
            # A fault in this very case is the policy's, and an error. One in a case that we made up is not.
            self.verdict(claim, case)
            return Finding(Verdict.UNDECIDED, claim, case, reason=problem.diagnostics[0].message)

    def _of_kind(self, statement: Statement, case: Case, answer: tuple[Statement, ...]) -> Finding:
        claim, conditions = statement.claim, _parts(statement.when)
        match statement.kind:
            case "general":
                return self._general(conditions, claim)
            case "reason":
                return self._reason(conditions, claim, case)
            case "threshold":
                return self._threshold(conditions, claim, case, answer)
            case "needed":
                return self._needed(conditions, claim, case, answer)
            case "depends" | "irrelevant":
                return self._dependence(statement, case)
            case "rule":
                return self._rule(statement.names, claim, case)
        return self._conditional(statement, case) if conditions else self._plain(claim, case)

    def _implications(
        self, statement: Statement, found: Finding, answer: tuple[Statement, ...]
    ) -> Iterator[Finding]:
        """The requirements and the bounds that a true statement holds inside an `implies` or an `or`."""
        kind, claim, case = statement.kind, statement.claim, found.case
        if kind in ("needed", "threshold", "depends", "irrelevant") or not self.is_outcome(claim):
            return
        supposed = () if kind == "reason" else _parts(statement.when)
        if kind == "general":
            for part in _parts(claim):
                for bound in self._inner_bounds(part):
                    yield self._tight(found, bound, self._implication(supposed, part), case)
        else:
            for goal, need in self._requirements(claim):
                yield self._needed(_parts(need), All((*supposed, goal)), case, answer)
        for part, others in _each(supposed if kind != "even_if" else ()):
            for bound in self._inner_bounds(part):
                # It is the limit where it alone settles the condition.
                rest = (_swapped(part, bound, All(())), negation(_swapped(part, bound, Some(()))))
                if not self._flips(bound, (*others, *rest), claim, case):
                    yield self._misplaced(found, bound, others, case)

    def _plain(self, claim: Formula, case: Case) -> Finding:
        found = Finding(self._settled(claim, case), claim, case)
        if found.verdict == INVALID:
            found = replace(found, example=(claim, case))
        if not self.is_outcome(claim):
            return replace(found, flag="repeats" if found.verdict == VALID else "asserted")
        if isinstance(claim, Some) and any(negation(part) in claim.parts for part in claim.parts):
            return replace(found, verdict=Verdict.UNDECIDED, flag="trivial")
        return found

    def _requirements(self, claim: Formula) -> Iterator[tuple[Formula, Formula]]:
        """Each `goal implies need` in a claim, which must not hold merely because the need is met."""
        for part in _parts(claim):
            ways = _parts(part, Some)
            goals = tuple(negation(way) for way in ways if self.is_outcome(way))
            needs = tuple(way for way in ways if not self.is_outcome(way))
            if goals and needs:
                yield All(goals), needs[0] if len(needs) == 1 else Some(needs)

    def _implied(self, conditions: tuple[Formula, ...], claim: Formula, case: Case, flag: Flag) -> Finding:
        """That the claim holds wherever the conditions do, and that they can."""
        verdict = self._under(conditions, claim, case)
        found = Finding(verdict, self._implication(conditions, claim), case)
        if verdict == Verdict.INCONSISTENT:
            return replace(found, flag="vacuous" if self._possible((), case) else None)
        if verdict != VALID:
            return replace(found, flag=flag, example=(negation(found.claim), case))
        return found

    def _refuted(self, found: Finding) -> Finding:
        """What is said of every case is false if it fails in one. A broken case alone does not show that."""
        fails = found.verdict == OPEN and self.explained(found.claim, found.case).fails_when
        return replace(found, verdict=INVALID) if fails and fails.outputs is not None else found

    def _conditional(self, statement: Statement, case: Case) -> Finding:
        claim, conditions, is_list = statement.claim, _parts(statement.when), statement.kind == "enough"
        supposed = (*conditions, *(need for _, need in self._requirements(claim)))
        wider = self._without(case, *supposed)
        found = self._implied(conditions, claim, wider, "incomplete" if is_list else "overstated")
        if found.verdict == OPEN:
            ranging = {name.partition("[")[0] for name in self._inputs(*supposed)}
            is_known = {name.partition("[")[0] for name in self.missing(found.claim, wider)} <= ranging
            return self._refuted(found) if is_list or is_known else replace(found, flag=None, example=None)
        if found.verdict != VALID or statement.kind == "even_if":
            return found
        for part, others in _each(conditions):
            if self._under(others, claim, wider) == VALID:
                return _failed(found, "needless", All((*others, negation(part), claim)), wider)
            if self._is_bound(part) and not self._flips(part, others, claim, wider):
                return self._misplaced(found, part, others, wider)
        return found

    def _general(self, conditions: tuple[Formula, ...], claim: Formula) -> Finding:
        case = self._any_case(*conditions, claim)
        found = self._refuted(self._implied(conditions, claim, case, "overstated"))
        if found.verdict != VALID:
            return found
        for part, others in _each(conditions):
            if self._is_bound(part) and not self._flips(part, others, claim, case):
                return self._misplaced(found, part, others, case)
        for part in filter(self._is_bound, _parts(claim)):  # a cap must be reached
            if not self._possible((*conditions, self._edge(part)), case):
                return _failed(found, "threshold", All(conditions), case)
        return found

    def _reason(self, reasons: tuple[Formula, ...], claim: Formula, case: Case) -> Finding:
        found = self._plain(claim, case)
        if found.verdict not in (VALID, OPEN):
            return found
        if (premise := self._plain(All(reasons), case)).verdict != VALID:
            return premise if found.verdict == VALID or premise.verdict == INVALID else found
        if found.verdict == OPEN:
            return found
        users = {part for _, formula in case.given for part in _parts(formula)}
        for part in reasons:
            if self.is_outcome(claim) and not self._counts(self._inputs(part), claim, case):
                return _failed(
                    found, "not_the_reason", All((negation(part), claim)), self._without(case, part)
                )
            for bound in self._bounds(part) if part not in users and self.is_outcome(claim) else ():
                if not self._is_limit(bound, (), claim, case):
                    return self._misplaced(found, bound, (), self._without(case, bound))
        return found

    def _threshold(
        self, conditions: tuple[Formula, ...], claim: Formula, case: Case, answer: tuple[Statement, ...]
    ) -> Finding:
        found = Finding(VALID, claim, case)
        scope = tuple(part for part in conditions if not self._bounds(part))
        if scope == conditions:
            return replace(found, verdict=Verdict.UNDECIDED, reason="a threshold is read with no figure")
        case = self._without(case, *scope)
        reasons = [each.when for each in answer if each.kind == "reason" and each.when]
        explained = self._without(case, *reasons)
        for bound in self._bounds(All(conditions)):
            is_limit, wider = partial(self._is_limit, bound, scope, claim), self._without(case, bound)
            cleared = self._without(case, *self._obstacles(answer, bound))
            is_blamed = set(self.reads(bound)) <= set(self.reads(*reasons))  # as one reason among others
            if any(is_limit(each, elsewhere=False) for each in (case, cleared, *[explained] * is_blamed)):
                continue
            if not is_limit(case):
                return self._misplaced(found, bound, scope, wider)
            # The limit is another case's. It may be named to one who meets it, or who is told why it is moot.
            if self._under((*scope, bound), claim, wider) != VALID:
                return _failed(found, "overstated", All((*scope, bound, negation(claim))), wider)
            if self._settled(bound, case) != VALID and not is_limit(explained, elsewhere=False):
                return _failed(found, "needless", All((*scope, negation(bound), claim)), wider)
        return found

    def _needed(
        self, needs: tuple[Formula, ...], goal: Formula, case: Case, answer: tuple[Statement, ...]
    ) -> Finding:
        wider = self._without(case, *needs)
        found = Finding(VALID, self._implication((goal,), All(needs)), wider)
        if not self._possible((), wider):
            return replace(found, verdict=Verdict.INCONSISTENT)
        # Where something else bars the goal too, anything would seem to be needed: the answer must name it.
        also = () if self._possible((goal,), wider) else self._obstacles(answer, *needs)
        wider = self._without(wider, *also)
        if not self._possible((goal,), wider):
            return _failed(found, "needless", All((*needs, negation(goal))), wider)
        for part, others in _each(needs):
            barred = self._implication((goal,), part)
            if self._settled(barred, wider) != VALID:
                if self._under((*others, *also, negation(part)), goal, wider) == OPEN:
                    return Finding(OPEN, barred, wider)
                return _failed(found, "needless", All((negation(part), goal)), wider)
            if self._is_bound(part) and not self._is_limit(
                part, (), goal, self._without(case, *others, *also)
            ):
                return self._misplaced(found, part, (), wider)
            for bound in self._inner_bounds(part):
                if (tight := self._tight(found, bound, barred, wider)).verdict != VALID:
                    return tight
        return found

    def _obstacles(self, answer: tuple[Statement, ...], *besides: Formula) -> tuple[Formula, ...]:
        """What else the answer says must be met: its requirements, its limits, and figures that it blames."""
        found: list[Formula] = []
        for each in answer:
            parts = _parts(each.when)
            found += [part for _, need in self._requirements(each.claim) for part in _parts(need)]
            if each.kind in ("needed", "enough"):
                found += parts
            elif each.kind == "threshold":
                found += filter(self._is_bound, parts)
            elif each.kind == "reason":
                figures = (p for p in parts if isinstance(p, Compare) and isinstance(p.right, int | Fraction))
                found += map(negation, figures)
        own = set(self.reads(*besides))
        return tuple(part for part in dict.fromkeys(found) if own.isdisjoint(self.reads(part)))

    def _dependence(self, statement: Statement, case: Case) -> Finding:
        claim, names = statement.claim, set(statement.names)
        wider = case.without(self.model, names)
        if statement.kind == "depends":
            found = Finding(VALID, claim, wider)
            matter = self._shown_to_matter(names, claim, wider)
            return found if names <= matter else _failed(found, "needless", claim, wider)
        # While the outcome is barred anyhow, nothing seems to matter, so what bars it is set aside.
        for _ in self.model.inputs:
            if self._settled(claim, wider) != INVALID:
                break
            wider = wider.without(self.model, self._cited(claim, wider))
        found = Finding(VALID, claim, wider)
        if self._settled(claim, wider) == Verdict.INCONSISTENT:
            return replace(found, verdict=Verdict.INCONSISTENT)
        matters = names & self.missing(claim, wider)
        return _failed(found, "overstated", negation(claim), wider) if matters else found

    def _shown_to_matter(self, names: set[str], claim: Formula, case: Case) -> set[str]:
        """With a table left out, `missing` errs on the side of asking, so tables of real rows are tried."""
        listed = self.missing(claim, case)
        tables = [n for n in self.model.inputs if n in listed and type_of(self.model, n).kind == "table"]
        omitted = [name for name in tables if name not in case.facts]
        if not (omitted and names <= listed):
            return listed
        shown: set[str] = set()
        verdicts = set()
        for rows in _SAMPLE_ROWS:
            sample = case
            for name in omitted:
                sample = sample.plus(self.model, Premise("", name, rows))
            verdicts.add(self._settled(claim, sample))
            shown |= self.missing(claim, sample)
            if len(verdicts - {Verdict.INCONSISTENT}) > 1 and len(omitted) == 1:
                shown.update(omitted)
            if names <= shown:
                return shown
        raise _Unsettled(f"it is not shown to depend on {', '.join(sorted(names - shown))}")

    def _rule(self, names: tuple[str, ...], claim: Formula, case: Case) -> Finding:
        if (found := self._plain(claim, case)).verdict != VALID:
            return found
        if set(names) <= self._at_work(claim, case):
            return replace(found, flag="wording")
        return replace(found, verdict=Verdict.UNDECIDED, reason="a rule that it words is not shown to apply")

    # Reasons

    def _lesser(self, claim: Formula, case: Case, kept: Formula, also: Case | None = None) -> Iterator[Case]:
        """The case, and those with fewer facts, down to where the claim is no longer valid.

        `kept` stays valid in each, with the facts of `also`. Only a fact that the claim's explanation cites
        is worth dropping, since without any other one it is still valid.
        """
        also, waiting, seen = also or Case(), [case], {case}
        for trial, each in enumerate(waiting):
            if trial == _MOST_TRIALS:
                raise _Unsettled("too many sets of facts would have to be tried")
            if self._settled(kept, _merged(each, also)) != VALID:
                continue
            yield each
            cited = [*self._cited(claim, each), *(n for _, f in each.given for n in names_in(f))]
            for name in cited:
                if (less := each.without(self.model, [name])) not in seen:
                    seen.add(less)
                    waiting.append(less)

    def _counts(self, names: list[str], claim: Formula, case: Case) -> bool:
        """Whether some of the other facts give the claim with these, and not without them.

        So each of two reasons counts, though either would do.
        """
        rest = case.without(self.model, names)
        own = Case(case.known - rest.known, tuple(part for part in case.given if part not in rest.given))
        return any(self._settled(claim, each) != VALID for each in self._lesser(claim, rest, claim, own))

    # Thresholds

    def _is_bound(self, part: Formula) -> bool:
        return isinstance(part, Compare) and part.op not in "!=" and not isinstance(part.right, Reference)

    def _bounds(self, formula: Formula) -> list[Formula]:
        return list(filter(self._is_bound, leaves(formula)))

    def _inner_bounds(self, part: Formula) -> list[Formula]:
        return self._bounds(part) if isinstance(part, Some) else []

    def _tight(self, found: Finding, bound: Formula, whole: Formula, case: Case) -> Finding:
        """A valid formula must stop being so if its bound is one step stricter."""
        stricter = _swapped(whole, bound, All((bound, negation(self._edge(bound)))))
        if self._settled(stricter, case) == VALID:
            return _failed(found, "threshold", self._edge(bound), case)
        return found

    def _step(self, bound: Any) -> Fraction:
        name = bound.left.name
        declared = (self.model.inputs.get(name) or self.model.outputs[name]).type
        if declared.kind == "rational":
            return min(Fraction(1, 100), abs(Fraction(bound.right or 1)) / 1000)
        return Fraction(1, 1 if declared.kind == "datetime" else 10**declared.scale)

    def _edge(self, bound: Any) -> Formula:
        """The bound holds, and only just."""
        op = {"<=": ">", "<": ">=", ">=": "<", ">": "<="}[bound.op]
        end = bound.right + self._step(bound) * (1 if ">" in bound.op else -1)
        return All((bound, Compare(bound.left, op, int(end) if end.denominator == 1 else end)))

    def _flips(self, bound: Any, others: tuple[Formula, ...], claim: Formula, case: Case) -> bool:
        """Whether the claim fares better just inside the bound than just outside."""
        is_loose = bound.op in "<>" and abs(bound.right) >= _LOOSE_FROM * self._step(bound)
        for each in [bound, *[replace(bound, op=f"{bound.op}=")] * is_loose]:
            edges = self._edge(each), self._edge(negation(each))
            inside, outside = (_RANKS.get(self._under((*others, edge), claim, case)) for edge in edges)
            if inside is not None and outside is not None and inside > outside:
                return True
        return False

    def _is_limit(
        self, bound: Formula, scope: tuple[Formula, ...], claim: Formula, case: Case, elsewhere: bool = True
    ) -> bool:
        """In this case, perhaps with one more yes or no; or, if the figure is moot here, `elsewhere`."""
        model = self.model
        case = case.without(model, filter(self._is_input, self.reads(claim)))
        # One input is varied at a time, which keeps a ratio linear.
        numbers = [name for name in self._inputs(bound) if type_of(model, name).kind in NUMERIC]
        for wider in [*(case.without(model, [name]) for name in numbers[:3]), self._without(case, bound)]:
            if self._flips(bound, scope, claim, wider):
                return True
        sides = {self._under((*scope, side), claim, wider) for side in (bound, negation(bound))}
        if OPEN not in sides and not elsewhere:
            return False
        start = wider if OPEN in sides else self._any_case(bound, *scope, claim)
        flags = [name for name, item in model.inputs.items() if item.type.kind == "bool"]
        unknown = (name for name in flags if name in self._inputs(claim) and name not in start.facts)
        bases = (start.plus(model, Premise("", name, value)) for name in unknown for value in (False, True))
        return any(self._flips(bound, scope, claim, base) for base in (start, *bases))

    def _misplaced(self, found: Finding, bound: Formula, others: tuple[Formula, ...], case: Case) -> Finding:
        return _failed(found, "threshold", All((*others, self._edge(negation(bound)))), case)


def _failed(found: Finding, flag: Flag, shown: Formula, case: Case) -> Finding:
    return replace(found, verdict=INVALID, flag=flag, example=(shown, case))


def _merged(case: Case, more: Case) -> Case:
    return Case(frozenset((case.facts | more.facts).items()), (*case.given, *more.given))
