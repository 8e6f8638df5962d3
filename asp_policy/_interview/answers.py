"""An interview's answers, and how recorded ones are taken up under the same policy or a changed one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from asp_policy._base.errors import Diagnostic, PolicyError, error, nearest
from asp_policy._base.limits import Budget
from asp_policy._interview.questions import Answer, AskedFact, BuiltIn, Question, place_of
from asp_policy._interview.trace import Entry, Trace
from asp_policy._interview.weights import Weights
from asp_policy._model.model import NONE, Facts, Model
from asp_policy._model.slots import Slot, with_values
from asp_policy._model.values import write_facts, write_value
from asp_policy._policy import Policy, engine_of

OUTDATED = "answer-outdated"


class AnswerLog:
    """The answers so far, and the facts that they add up to. Whatever raises leaves it as it was."""

    def __init__(self, policy: Policy, initial: Facts, withdrawn: tuple[Entry, ...] = ()) -> None:
        self.initial = initial
        self.facts = initial  # replaced, never changed
        self.entries: dict[str, Entry] = {}
        self.withdrawn = withdrawn
        self._reader = engine_of(policy).reader
        self._model = engine_of(policy).model

    @property
    def unavailable(self) -> frozenset[str]:
        return frozenset(name for name, entry in self.entries.items() if entry.answer is None)

    def wording(self, place: AskedFact) -> tuple[str, str | None]:
        """The text of a question, and its context."""
        declared = self._model.inputs[place.input]
        text = declared.text or place.input
        if place.cell:
            text += f" (row {place.cell[0] + 1}, {declared.type.columns[place.cell[1]][0]})"
        return text, declared.context

    def members(self, name: str) -> dict[str, tuple[str, ...]]:
        """What a question offers to choose from. A table's columns are named as in `debts.kind`."""
        place = place_of(self._model, name)
        columns = self._model.inputs[place.input].type.columns
        asked = [columns[place.cell[1]]] if place.cell else columns
        types = {f"{place.input}.{column}": kind for column, kind in asked} or {name: place.type}
        return {key: kind.members for key, kind in types.items() if kind.members}

    def add(self, name: str, answer: Answer) -> None:
        place = place_of(self._model, name)
        if name in self.entries:
            raise error("usage", f"`{name}` has been answered already", advice="use `change` to answer anew")
        rows = self.facts.get(place.input)
        if place.cell and not (isinstance(rows, tuple) and place.cell[0] < len(rows)):
            raise error("bad-fact", f"`{place.input}` has no row {place.cell[0] + 1}")
        if place.value_in(self.facts) is not None:
            raise error("usage", f"`{name}` is among the facts already, so it is no question")
        self.entries[name], self.facts = self._entered(name, place, answer, self.facts)

    def change(self, name: str, answer: Answer) -> None:
        """Other answers stand, but for those about the cells of a table that is no longer the same."""
        old, place = self._standing(name)
        entry, facts = self._entered(name, place, answer, self.facts)
        if entry.answer != old.answer:
            self.facts = facts
            self._withdraw_cells(name)
        if entry != old:
            self.withdrawn += (old,)
            self.entries[name] = entry

    def forget(self, name: str) -> None:
        self.change(name, Answer(None, note="taken back"))
        del self.entries[name]

    def take_up(self, trace: Trace) -> list[str]:
        """Adds the answers of a trace. Says which no longer answer a question of this policy, and why."""
        outdated = []
        for entry in trace.asked:
            try:
                self._refuse_another_question(entry, trace)
                answer = Answer(entry.answer, evidence=entry.evidence, source=entry.source, note=entry.note)
                self.add(entry.name, answer)
            except PolicyError as problem:
                cause = problem.diagnostics[0].message
                outdated.append(f"the answer to `{entry.name}` no longer counts: {cause}")
                self.withdrawn += (replace(entry, note=f"no longer counts: {cause}"),)
        return outdated

    def _refuse_another_question(self, entry: Entry, trace: Trace) -> None:
        if self.wording(place_of(self._model, entry.name)) != (entry.question, entry.context):
            raise error("bad-trace", "its question, or the question's context, is worded differently")
        if self._model.context != trace.policy_context:
            raise error("bad-trace", "the policy's context, which goes with every question, is different")
        for key, members in self.members(entry.name).items():
            # Whoever answered could not have chosen a new member, so its absence is no "no".
            if new := [member for member in members if member not in trace.members.get(key, members)]:
                raise error("bad-trace", f"`{new[0]}` was not among the choices when it was asked")

    def _standing(self, name: str) -> tuple[Entry, AskedFact]:
        place = place_of(self._model, name)
        if name not in self.entries:
            raise error("usage", f"`{name}` has not been answered", advice=nearest(name, self.entries))
        return self.entries[name], place

    def _entered(self, name: str, place: AskedFact, answer: Answer, facts: Facts) -> tuple[Entry, Facts]:
        value = place.read(self._reader, self._model, answer.value)
        written = write_value(place.type, value)
        entry = Entry(name, written, *self.wording(place), answer.source, answer.evidence, answer.note)
        entry = replace(entry, none=True) if value is NONE else entry
        if place.cell:
            assert not isinstance(value, frozenset | tuple)
            return entry, with_values(facts, {Slot(place.input, place.cell): value})
        others = {other: known for other, known in facts.items() if other != name}
        return entry, others if value is None else others | {name: value}

    def _withdraw_cells(self, table: str) -> None:
        for name in [name for name in self.entries if name.startswith(f"{table}[")]:
            self.withdrawn += (self.entries.pop(name),)


def resumed(
    policy: Policy, wanted: Trace, recorded: Trace | None
) -> tuple[Trace, AnswerLog, tuple[Diagnostic, ...]]:
    """The interview's settings, its answers, and what its user must be told. What `wanted` omits is kept."""
    read = engine_of(policy).reader.read
    if recorded is None:
        return wanted, AnswerLog(policy, read(wanted.facts, Budget())), ()
    facts, unfit = _fitting(recorded.facts, lambda one: read(one, Budget()))
    known = read(facts, Budget())
    facts = write_facts(engine_of(policy).model, known)
    for what, new, before in (
        ("claim", wanted.claim, recorded.claim),
        ("`given`", wanted.given, recorded.given),
        ("set of facts", wanted.facts or None, facts),
    ):
        if new is not None and new != before:
            message = f"the trace is of an interview with another {what}"
            message += f", `{before}`" if isinstance(before, str) else ""
            raise error(
                "other-trace", message, advice="leave it out to go on, or name a new file for the trace"
            )
    gone = tuple(
        Entry(name, recorded.facts[name], source="facts", note=cause) for name, cause in unfit.items()
    )
    answers = AnswerLog(policy, known, recorded.withdrawn + gone)
    outdated = [f"the fact `{name}` no longer counts: {cause}" for name, cause in unfit.items()]
    outdated += answers.take_up(recorded)
    if outdated and recorded.policy["digest"] == policy.digest:
        raise error("bad-trace", f"the trace is damaged, for the policy is the same and yet {outdated[0]}")
    warnings = [Diagnostic(OUTDATED, message, severity="warning") for message in outdated]
    superseded = recorded.superseded
    if recorded.policy["digest"] != policy.digest:
        old = {"policy": recorded.policy, "fired": list(recorded.fired), "result": recorded.result}
        superseded = (*superseded, old)
        message = (
            f"the policy has changed since the trace was written, when it was {recorded.policy['digest']}"
        )
        warnings.insert(0, Diagnostic("policy-changed", message, severity="warning"))
    setup = replace(
        wanted,
        claim=recorded.claim,
        given=recorded.given,
        facts=facts,
        superseded=superseded,
        complete=wanted.complete or recorded.complete,
        costs=wanted.costs or _fitting(recorded.costs, lambda one: Weights(policy, one, None))[0],
        likelihoods=wanted.likelihoods
        or _fitting(recorded.likelihoods, lambda one: Weights(policy, None, one))[0],
    )
    return setup, answers, tuple(warnings)


def refuse_another_policy(recorded: Trace, model: Model) -> None:
    """Going on from the wrong file by mistake would withdraw all its answers."""
    names = [entry.name.partition("[")[0] for entry in recorded.asked]
    if names and recorded.policy["digest"] != model.digest and model.inputs.keys().isdisjoint(names):
        message = (
            f"the trace is of another policy, `{recorded.policy['name']}`: this one has none of its questions"
        )
        raise error("other-trace", message, advice="name a new file for the trace")


def refuse_another_case(answered: Iterable[Question], chain: Sequence[object]) -> None:
    """A trace left over from one case would otherwise pass its result on to the next."""
    built_in = [oracle for oracle in chain if isinstance(oracle, BuiltIn)]
    for question in answered:
        entry = question._inside.standing
        assert entry is not None
        backing = [oracle._backs(question, entry) for oracle in built_in]
        if False in backing and True not in backing:
            message = (
                f"the trace may be of another case: its answer to `{entry.name}` is from `{entry.source}`, "
                "which no longer bears it out"
            )
            advice = "name a new file for the trace, or go on with --change or --retry-unknown"
            raise error("other-trace", message, advice=f"{advice} (in Python, `Interview.resume`)")


def _fitting(
    items: dict[str, Any], read: Callable[[dict[str, Any]], object]
) -> tuple[dict[str, Any], dict[str, str]]:
    """The items that the policy takes, and what is wrong with the rest."""
    fit, unfit = {}, {}
    for name, value in items.items():
        try:
            read({name: value})
            fit[name] = value
        except PolicyError as problem:
            unfit[name] = problem.diagnostics[0].message
    return fit, unfit
