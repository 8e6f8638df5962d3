"""The rules that a call itself breaks.

An explanation drops facts first, and then cites rules for every way to fill them in. An agent that is shown
those would try to satisfy a rule that its call already meets.
"""

from __future__ import annotations

from dataclasses import replace

from asp_policy._engine import Inquiry, cited_rules
from asp_policy._model.program import predicates_read
from asp_policy._model.values import write_facts
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import Policy, engine_of
from asp_policy._queries.narration import narrate
from asp_policy._queries.results import CheckResult, cited_rule


def against_all_facts(policy: Policy, result: CheckResult, facts: object, seconds: float) -> CheckResult:
    """The result, citing the fewest rules that refuse these very facts, and the facts that those read."""
    if result.verdict != Verdict.INVALID or all(step.role != "constrains" for step in result.steps):
        return result
    engine = engine_of(policy)
    model = engine.model
    with engine.budget(seconds) as budget:
        inquiry = Inquiry(engine, engine.claim(result.claim), engine.reader.read(facts, budget), budget)
        rules, minimal = cited_rules(inquiry, result.verdict)
        if not (minimal and rules):
            return result
        clauses = (clause for clause in engine.program.clauses() if clause.statement.rule in rules)
        read = {name for clause in clauses for name, _ in predicates_read(clause)}
        steps, because = narrate(inquiry, inquiry.facts, rules)
        return replace(
            result,
            facts=write_facts(model, {name: value for name, value in inquiry.facts.items() if name in read}),
            rules=tuple(cited_rule(model, model.rules[rule]) for rule in rules),
            steps=steps,
            because=because,
        )
