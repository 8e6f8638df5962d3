"""`Interview` and `replay`. They keep the answers, and leave the choice of questions to the engine."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any

from asp_policy._base.errors import Diagnostic, PolicyError, error, guarded, internal_error
from asp_policy._engine import Inquiry, Undecidable, verdict_of
from asp_policy._english.text import listed, section, shown_value
from asp_policy._interview.answers import OUTDATED, refuse_another_case, refuse_another_policy, resumed
from asp_policy._interview.questions import (
    Answer,
    AskedFact,
    BuiltIn,
    GoBack,
    Inside,
    Oracle,
    Oracles,
    Pause,
    Question,
    chain_of,
    consult,
    consult_async,
    place_of,
    source_of,
)
from asp_policy._interview.results import InterviewResult, ReplayResult
from asp_policy._interview.trace import Trace, TraceFile, read_trace
from asp_policy._interview.weights import Weights
from asp_policy._model.clauses import Clause, atoms_in
from asp_policy._model.model import NONE, Cell, Facts, Rule, identity
from asp_policy._model.slots import Slot, with_values
from asp_policy._model.values import describe_type, show_value, write_facts, write_value
from asp_policy._model.verdicts import Missing, Verdict
from asp_policy._policy import Policy, as_policy, engine_of
from asp_policy._queries.decide import decide
from asp_policy._queries.next_questions import fired_rules, next_questions, unknown_facts
from asp_policy._queries.results import CitedRule, DecideResult, cited_rule
from asp_policy._syntax.srg_tree import Expression, Values, references
from asp_policy._syntax.tree import Signature

_MOST_AT_ONCE = 16  # questions that `arun` has under way

_MOST_TO_ASK = 24

_MOST_TRIED = 8  # answers whose consequences are shown


class Interview:
    """Asks for the facts that a claim, or else every output, still depends on.

    `facts` and `given` are what is known beforehand. With `complete`, every question on the branches reached
    is asked. `costs` and `likelihoods` steer the order. The file `trace` is written after every answer; if
    it exists, the interview goes on from it. `timeout` is in seconds, for each step of the engine.
    """

    @guarded
    def __init__(
        self,
        policy: Policy,
        claim: str | None = None,
        *,
        facts: object = None,
        given: str | None = None,
        complete: bool = False,
        costs: Mapping[str, float] | None = None,
        likelihoods: Mapping[str, Any] | None = None,
        trace: str | os.PathLike[str] | None = None,
        timeout: float | None = None,
    ) -> None:
        as_policy(policy)
        engine = engine_of(policy)
        model, budget = engine.model, engine.budget(timeout)
        weights = Weights(policy, costs, likelihoods)
        known = write_facts(model, engine.reader.read(facts, budget))
        wanted = Trace(
            identity(model), claim, given, known, bool(complete), weights.costs, weights.likelihoods
        )
        file = None if trace is None else TraceFile(trace)
        recorded = None if file is None else file.read(budget)
        if recorded is not None:
            refuse_another_policy(recorded, model)
        self._begin(policy, wanted, recorded, timeout)
        self._file: TraceFile | None = file
        self._inherited = list(self._answers.entries)  # until the caller shows that it knows of them
        if recorded is None:
            self._store()  # which finds out, before any question, whether it can be written

    def _begin(self, policy: Policy, wanted: Trace, recorded: Trace | None, timeout: float | None) -> None:
        self._policy, self._model, self._timeout = (
            policy,
            replace(engine_of(policy).model, filled={}),
            timeout,
        )
        self._lock = threading.RLock()
        self._file = None
        self._copies: dict[str, TraceFile] = {}
        setup, self._answers, self._warnings = resumed(policy, wanted, recorded)
        self._weights = weights = Weights(policy, setup.costs, setup.likelihoods)
        self._setup = replace(setup, costs=weights.costs, likelihoods=weights.likelihoods)
        outputs = tuple(self._model.outputs) if self._setup.claim is None else ()
        self._goal = engine_of(policy).question(self._setup.claim, self._setup.given, outputs)
        self._plans: dict[tuple[bool, int], list[str]] = {}  # these two are for the present answers
        self._result: InterviewResult | None = None
        self._data_version = policy.data.version  # and for this state of the data

    @classmethod
    @guarded
    def resume(
        cls, policy: Policy, trace: str | os.PathLike[str], *, timeout: float | None = None
    ) -> Interview:
        """Goes on from a trace, which must exist, and keeps it up to date."""
        if not os.path.exists((file := TraceFile(trace)).path):
            raise error("file", f"cannot read `{file.name}`: there is no such file")
        interview = cls(policy, trace=trace, timeout=timeout)
        interview._inherited = []
        return interview

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        """On resuming: that the policy has changed, and which answers no longer count."""
        return self._warnings

    def __repr__(self) -> str:
        return f"<Interview {self._model.name}: {len(self._answers.entries)} answered>"

    # Step by step

    @guarded
    def questions(self, *, speculate: int = 0) -> list[Question]:
        """The next questions, the best first; none once the interview is over.

        There are several only where no value of one makes another needless. `speculate` adds up to that
        many more, which matter now but may turn out to be needless.
        """
        if type(speculate) is not int or speculate < 0:
            raise error("usage", f"`speculate` must be a whole number from 0 up, not {speculate!r}")
        with self._lock:
            return [self._question(name) for name in self._plan(True, speculate)]

    @guarded
    def answer(self, question: Question | str, value: object) -> None:
        """The value is a fact, None for unknown, NONE or an `Answer`. Any unknown fact may be answered."""
        with self._changing():
            self._answers.add(*_arguments(question, value))

    @guarded
    def change(self, question: Question | str, value: object) -> None:
        """Replaces an earlier answer. The others stand, and are not asked again."""
        with self._changing():
            self._answers.change(*_arguments(question, value))
            self._inherited = []

    @guarded
    def forget(self, question: Question | str) -> None:
        """Takes an answer back, so that the question is asked again if it matters."""
        with self._changing():
            self._answers.forget(_arguments(question, None)[0])
            self._inherited = []

    @guarded
    def result(self) -> InterviewResult:
        """What the answers so far give."""
        with self._lock:
            self._heed_data()
            if self._result is None:
                policy, setup = self._policy, self._setup
                facts = write_facts(self._model, self._answers.facts)
                version, result = (
                    self._data_version,
                    InterviewResult(
                        policy.decide(facts, setup.given, self._timeout)
                        if setup.claim is None
                        else policy.check(setup.claim, facts, setup.given, self._timeout),
                        deepcopy(tuple(self._answers.entries.values())),
                        self._fired(),
                        not self._plan(False, 0),
                    ),
                )
                if version != self._data_version:  # it changed meanwhile, so this result is not kept
                    return result
                self._result = result
            self._store()
            return self._result

    @guarded
    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the trace as it stands. It replaces no file but this interview's own."""
        with self._lock:
            file = TraceFile(path)
            file = self._file if self._file and self._file.path == file.path else file
            file = self._copies.setdefault(file.path, file)
            if not self._plan(False, 0):
                with suppress(PolicyError):  # a fault leaves no result, and the answers matter all the more
                    self.result()
            file.write(self._trace())

    # With oracles

    @guarded
    def run(self, oracles: Oracles) -> InterviewResult:
        """Puts each question to the oracles in their order, until one knows. Put the cheapest first."""
        chain = self._chain(oracles)
        with suppress(Pause):
            while questions := self._next(together=False):
                try:
                    self.answer(questions[0], consult(chain, questions[0]))
                except GoBack as wish:
                    self._go_back(wish.oracle)
        return self.result()

    async def arun(self, oracles: Oracles) -> InterviewResult:
        """`run`, with the oracles awaited, or called in threads, for all of `questions()` at once."""
        import asyncio

        async def ask(question: Question) -> None:
            async with turns:
                try:
                    self.answer(question, await consult_async(chain, question))
                except GoBack as wish:
                    await asyncio.to_thread(self._go_back, wish.oracle)

        try:
            chain = self._chain(oracles)
            together = not any(isinstance(oracle, BuiltIn) and oracle._personal for oracle in chain)
            turns = asyncio.Semaphore(_MOST_AT_ONCE)
            with suppress(Pause):
                while questions := await asyncio.to_thread(self._next, together):
                    # Every answer that is under way is kept before a failure is raised.
                    for failure in await asyncio.gather(*map(ask, questions), return_exceptions=True):
                        if failure is not None:
                            raise failure
            return await asyncio.to_thread(self.result)
        except PolicyError:
            raise
        except Exception as failure:
            raise internal_error(failure) from failure

    def _chain(self, oracles: Oracles) -> list[Oracle]:
        chain, unknown = chain_of(oracles, self._model), self._answers.unavailable
        refuse_another_case((self._question(name) for name in self._inherited if name not in unknown), chain)
        self._inherited = []
        return chain

    def _go_back(self, oracle: Oracle) -> None:
        """An answer stands until its replacement is given, so that leaving now loses nothing."""
        own = [name for name, entry in self._answers.entries.items() if entry.source == source_of(oracle)]
        for name in reversed(own):
            with suppress(GoBack):
                return self.change(name, consult([oracle], self._question(name)))

    # What they share

    def _next(self, together: bool) -> list[Question]:
        with self._lock:
            return [self._question(name) for name in self._plan(together, 0)]

    def _heed_data(self) -> None:
        if (version := self._policy.data.version) != self._data_version:
            self._plans, self._result, self._data_version = {}, None, version

    def _plan(self, together: bool, speculate: int) -> Sequence[str]:
        self._heed_data()
        if not together and (True, 0) in self._plans:
            return self._plans[True, 0][:1]
        if (together, speculate) not in self._plans:
            unavailable = self._answers.unavailable
            with self._inquiry(self._answers.facts) as inquiry:
                names = (
                    [name for name in _reached(inquiry) if name not in unavailable]
                    if self._setup.complete
                    else []
                )
                names = names or next_questions(inquiry, unavailable, self._weights, together, speculate)
            self._plans[together, speculate] = names if together else names[:1]
        return self._plans[together, speculate]

    def _question(self, name: str) -> Question:
        model, answers = self._model, self._answers
        place, row = place_of(model, name), None
        if place.cell:
            rows = answers.facts[place.input]
            assert isinstance(rows, tuple)
            (row,) = write_value(model.inputs[place.input].type, (rows[place.cell[0]],))
        text, context = answers.wording(place)
        inside = Inside(
            model,
            place,
            answers.facts,
            tuple(takewhile(lambda entry: entry.name != name, answers.entries.values())),
            answers.entries.get(name),
            partial(place.read, engine_of(self._policy).reader, model),
            partial(self._why, place, answers.facts),
        )
        options = place.type.members or tuple(dict(place.type.columns))
        expects = describe_type(place.type)
        return Question(name, text, place.type.kind, expects, options, context, model.context, row, inside)

    def _why(self, place: AskedFact, facts: Facts) -> str:
        with self._inquiry(facts) as inquiry:
            return "\n".join(_why_asked(inquiry, place))

    @contextmanager
    def _inquiry(self, facts: Facts) -> Iterator[Inquiry]:
        with engine_of(self._policy).budget(self._timeout) as budget:
            yield Inquiry(engine_of(self._policy), self._goal, facts, budget)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._lock:
            yield
            self._plans, self._result = {}, None
            self._store()

    def _fired(self) -> tuple[CitedRule, ...]:
        with self._inquiry(self._answers.facts) as inquiry:
            return tuple(cited_rule(self._model, rule) for rule in fired_rules(inquiry))

    def _trace(self) -> Trace:
        result, answers = self._result, self._answers
        return replace(
            self._setup,
            policy_context=self._model.context,
            members={key: some for name in answers.entries for key, some in answers.members(name).items()},
            asked=tuple(answers.entries.values()),
            withdrawn=answers.withdrawn,
            fired=tuple(rule.name for rule in (self._fired() if result is None else result.fired)),
            result=result.result.to_dict() if result is not None and result.finished else None,
        )

    def _store(self) -> None:
        if self._file:
            self._file.write(self._trace())


def _arguments(question: Question | str, value: object) -> tuple[str, Answer]:
    name = question.name if isinstance(question, Question) else question
    return name, value if isinstance(value, Answer) else Answer(value)


@guarded
def replay(policy: Policy, trace: str | os.PathLike[str], *, timeout: float | None = None) -> ReplayResult:
    """Works the result out anew from the answers, and says what differs from the trace or must be asked.

    The file is only read, and the result that it records is never trusted.
    """
    as_policy(policy)
    recorded = read_trace(TraceFile(trace).name, engine_of(policy).budget(timeout))
    interview = object.__new__(Interview)
    interview._begin(policy, Trace(identity(engine_of(policy).model)), recorded, timeout)
    to_ask = tuple(Missing(q.name, q.text) for q in interview.questions(speculate=_MOST_TO_ASK))
    result = interview.result()
    same_policy = recorded.policy["digest"] == policy.digest
    differences = [
        *_changes(recorded, result, same_policy),
        *(w.message for w in interview.warnings if w.code == OUTDATED),
    ]
    return ReplayResult(result, same_policy, tuple(differences), to_ask)


def _changes(recorded: Trace, now: InterviewResult, same_policy: bool) -> Iterator[str]:
    if recorded.result is not None:
        old, new = _findings(recorded.result), _findings(now.result.to_dict())
        for what in old | new:
            if old.get(what) != new.get(what):
                yield f"{what} was {_shown(old.get(what))}, and is now {_shown(new.get(what))}"
        if not now.finished:
            yield "the interview was over, and now there is more to ask"
    elif now.finished and not same_policy:
        yield "the trace has no result, and now nothing is left to ask"
    fired = [rule.name for rule in now.fired]
    yield from (f"`{name}` no longer fires" for name in recorded.fired if name not in fired)
    yield from (f"`{name}` now fires" for name in fired if name not in recorded.fired)


def _findings(result: dict[str, Any]) -> dict[str, Any]:
    """What a result decides, without what explains it."""
    found = {f"the {key}": {"value": result[key]} for key in ("verdict", "status") if key in result}
    outputs = result.get("outputs")
    for name, output in outputs.items() if isinstance(outputs, dict) else ():
        if isinstance(output, dict):
            found[f"`{name}`"] = {
                key: part for key, part in output.items() if key not in ("settled", "missing")
            }
    return found


def _shown(finding: dict[str, Any] | None) -> str:
    if finding is None:
        return "absent"
    return shown_value(finding["value"]) if "value" in finding else f"not settled {shown_value(finding)}"


def _reached(inquiry: Inquiry) -> list[str]:
    """The questions of a complete record: all those on the branches that the answers reach.

    Clingo's rules have no steps, so there every rule that bears on the result counts as reached.
    """
    graph, names = inquiry.model.srg, inquiry.question.names
    if graph is None:
        return unknown_facts(inquiry)
    values = Values(graph, inquiry.facts)
    steps: list[Expression] = []
    for path in graph.paths.values():
        for step in path.steps if path.outcome in names else ():
            steps.append(step.expression)
            if values.of(step.expression) != step.expected:
                break
    waiting = [part.name for step in steps for part in references(step)][::-1]
    met: dict[str, None] = {}
    while waiting:
        name = waiting.pop()
        if name not in met and name in graph.defines:
            waiting += [part.name for part in references(graph.defines[name].expression)][::-1]
        met[name] = None
    return [name for name in met if name in graph.predicates and name not in inquiry.facts]


def _why_asked(inquiry: Inquiry, place: AskedFact) -> list[str]:
    rules = [f"{rule.name}: {rule.text or ' '.join(rule.code.split())}" for rule in _readers(inquiry, place)]
    lines = section("Rules that read it", listed(rules)) or ["The claim reads it."]
    values: tuple[Cell, ...] = (True, False) if place.type.kind == "bool" else ()
    for value in place.type.members[:_MOST_TRIED] if place.type.kind == "enum" else values:
        spelt = ("yes" if value else "no") if values else show_value(place.type, value)
        with suppress(Undecidable, PolicyError):
            facts = with_values(inquiry.facts, {Slot(place.input, place.cell): value})
            lines.append(f"If {spelt}: {_consequence(inquiry.about(facts))}.")
    if place.type.optional:
        with suppress(Undecidable, PolicyError):
            facts = with_values(inquiry.facts, {Slot(place.input, place.cell): NONE})
            lines.append(f"If there is none: {_consequence(inquiry.about(facts))}.")
    return lines


def _readers(inquiry: Inquiry, place: AskedFact) -> list[Rule]:
    """Those that read an input, if only through a statement that is in no rule."""
    model, needed = inquiry.model, inquiry.engine.needed(inquiry.question.names)
    by_signature: dict[Signature, list[Clause]] = {}
    for clause in inquiry.engine.program.clauses():
        for atom in atoms_in(clause.goals) if all(h.signature in needed for h in clause.heads) else ():
            by_signature.setdefault(atom.signature, []).append(clause)
    waiting, found = list(model.inputs[place.input].predicates), set()
    while waiting:
        for clause in by_signature.pop(waiting.pop(), ()):
            found.add(clause.statement.rule)
            waiting += [head.signature for head in clause.heads if clause.statement.rule is None]
    return [rule for number, rule in enumerate(model.rules) if number in found]


def _consequence(inquiry: Inquiry) -> str:
    if inquiry.question.claim is not None:
        verdict = verdict_of(inquiry)
        return f"the claim {'stays' if verdict == Verdict.OPEN else 'is'} {verdict}"
    result = decide(inquiry, DecideResult("undecided", None, {}))
    if result.status in ("inconsistent", "undecided"):
        return f"the case is {result.status}"
    settled = [f"{name} = {shown_value(o['value'])}" for name, o in result.outputs.items() if o["settled"]]
    return ", ".join(listed(settled)) or "no output is settled yet"
