"""Reads back every statement of a policy, grouped by rule."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from asp_policy._base.limits import Budget
from asp_policy._english.paths import read_declaration
from asp_policy._english.statements import read_statement
from asp_policy._english.vocabulary import Vocabulary
from asp_policy._english.words import Line, Reading, Unsure
from asp_policy._model.model import Model
from asp_policy._model.program import Program
from asp_policy._syntax.spelling import spell_statement


@dataclass(frozen=True, slots=True)
class ReadBack:
    rules: dict[str, tuple[Reading, ...]]  # by name
    background: tuple[Reading, ...] = ()  # what stands under no name


def read_back(program: Program, budget: Budget) -> ReadBack:
    model = program.model
    if graph := model.srg:
        pairs = zip(model.rules, graph.rules(), strict=True)
        return ReadBack({rule.name: (read_declaration(declared, graph),) for rule, declared in pairs})
    vocabulary = Vocabulary(program, budget)
    found: dict[int | None, list[Reading]] = defaultdict(list)
    for statement in model.statements:
        budget.check()
        try:
            reading = read_statement(statement, vocabulary, is_domain=_is_domain(model, statement.rule))
        except (Unsure, RecursionError):
            reading = Reading(Line(""), code=spell_statement(statement))
        _add(found[statement.rule], reading)
    rules = {rule.name: tuple(found[at]) for at, rule in enumerate(model.rules)}
    return ReadBack(rules, tuple(found[None]))


def _is_domain(model: Model, rule: int | None) -> bool:
    return rule is not None and model.rules[rule].kind == "domain"


def _add(readings: list[Reading], new: Reading) -> None:
    """Statements in a row that conclude the same are shown as ways to one conclusion."""
    last = readings[-1] if readings else None
    if last and not new.code and last._replace(ways=new.ways) == new and all((*last.ways[:1], *new.ways)):
        readings[-1] = last._replace(ways=last.ways + new.ways)
    else:
        readings.append(new)
