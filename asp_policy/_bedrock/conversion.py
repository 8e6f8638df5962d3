"""Writes a definition as a policy, and keeps account of what cannot be carried over."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from asp_policy._base.errors import Diagnostic, nearest
from asp_policy._base.limits import Budget
from asp_policy._bedrock.definition import (
    BedrockDefinition,
    BedrockRule,
    BedrockVariable,
    NotCarried,
    input_names,
    member_names,
    parse,
    rule_names,
    shown,
)
from asp_policy._bedrock.logic import (
    TRUE,
    Condition,
    Junction,
    Literal,
    Polynomial,
    PolynomialTest,
    Proposition,
    SameMember,
    all_of,
    literals,
    negated,
    number,
)
from asp_policy._bedrock.meaning import Arithmetic, Derivation, Helpers, ImportedNames, Input, Meaning
from asp_policy._syntax.spelling import show_exactly
from asp_policy._syntax.writing import constant, property_lines, quoted

_MAX_BODIES = 6  # beyond this, alternatives get a name and are not multiplied out
_MAX_LITERALS = 100  # in one body
_WIDTH = 100
_TURNED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}

_Body = tuple[Literal, ...]

_TYPES = {
    "bool": "bool",
    "boolean": "bool",
    "int": "int",
    "integer": "int",
    "real": "number",
    "number": "number",
}


class Statements:
    def __init__(self, helpers: Helpers, *, fractional: bool) -> None:
        self._helpers = helpers
        self._fractional = fractional

    def of(self, condition: Condition) -> list[str]:
        constraints = [self._statement("", body, []) for body in self._bodies(negated(condition))]
        # The list grows as it is read, since a helper's own body may need another.
        rules = [text for derivation in self._helpers.derivations for text in self._rules(derivation)]
        return rules + (constraints or [":- #false.  % It always holds."])

    def _bodies(self, condition: Condition) -> list[_Body]:
        self._helpers.budget.check()
        if not isinstance(condition, Junction):
            return [(condition,)]
        if not condition.every:
            return list(dict.fromkeys(body for part in condition.parts for body in self._bodies(part)))
        bodies: list[_Body] = [()]
        for at, part in enumerate(condition.parts):
            if at and max(map(len, bodies), default=0) > _MAX_LITERALS:
                rest = self._helpers.named(Junction(True, condition.parts[at:]))
                return [(*body, rest) for body in bodies]
            mark = len(self._helpers.derivations)
            options = self._bodies(part)
            if len(options) > 1 and len(options) * len(bodies) > _MAX_BODIES:
                del self._helpers.derivations[mark:]
                options = [(self._helpers.named(part),)]
            joined = (tuple(dict.fromkeys(body + option)) for body in bodies for option in options)
            bodies = [body for body in joined if set(body).isdisjoint(map(negated, body))]
        return bodies

    def _rules(self, derivation: Derivation) -> Iterator[str]:
        head, names = derivation.name, []
        if derivation.value is not None:
            value, divisor = derivation.value, derivation.divisor
            if derivation.operator == "floor":
                term = _floor(value)
            else:
                term = (
                    _euclidean(_sum(value), derivation.operator, divisor)
                    if derivation.operator
                    else _sum(value)
                )
            if derivation.operator == "div" and self._fractional:
                term = f"@trunc({term})"  # beside fractions, a rule must say that its `/` is a whole one
            head, names = f"{head}({term})", value.names + divisor.names
        bodies = self._bodies(derivation.when)
        if not bodies and derivation.value is None:
            yield f"{head} :- #false."
        for body in bodies:
            yield self._statement(head, body, names)

    def _statement(self, head: str, body: _Body, names: list[str]) -> str:
        parts: list[str] = []
        for literal in body:
            if isinstance(literal, Proposition):
                parts.append(literal.text if literal.positive else f"not {literal.text}")
            elif isinstance(literal, SameMember):
                relation = "=" if literal.positive else "!="
                parts += [_binding(literal.left), _binding(literal.right)]
                parts.append(f"{_variable(literal.left)} {relation} {_variable(literal.right)}")
            else:
                parts += [*map(_binding, literal.polynomial.names), _comparison(literal)]
        parts = list(dict.fromkeys([*parts, *map(_binding, names)])) or ["#true"]
        separator = ", " if len(head) + sum(len(part) + 2 for part in parts) < _WIDTH else ",\n   "
        return f"{head} :- {separator.join(parts)}.".lstrip()


def _comparison(comparison: PolynomialTest) -> str:
    polynomial, relation = comparison.polynomial, comparison.relation
    polynomial *= number(polynomial.denominator)
    if next(weight for factors, weight in polynomial.terms if factors) < 0:
        polynomial, relation = polynomial * number(-1), _TURNED[relation]
    left = Polynomial(tuple(term for term in polynomial.terms if term[0] and term[1] > 0))
    return f"{_sum(left)} {relation} {_sum(left - polynomial)}"


def _floor(value: Polynomial) -> str:
    top = _sum(value * number(value.denominator))
    return (
        f"@floor({top})" if value.denominator == 1 else f"@floor({_bracketed(top)} / {value.denominator}.0)"
    )


def _euclidean(top: str, operator: str, divisor: Polynomial) -> str:
    """clingo truncates toward zero, where SMT-LIB leaves a remainder that is never negative."""
    top, bottom = _bracketed(top), _bracketed(_sum(divisor))
    size = f"|{bottom}|" if divisor.names else abs(divisor.constant)
    rest = f"({top} \\ {size} + {size}) \\ {size}"
    return rest if operator == "mod" else f"({top} - {rest}) / {bottom}"


def _bracketed(term: str) -> str:
    return term if term.replace("_", "").isalnum() else f"({term})"


def _sum(polynomial: Polynomial) -> str:
    text = ""
    for factors, weight in sorted(polynomial.terms, key=lambda term: (not term[0], term[1] < 0)):
        parts = [show_exactly(abs(weight))] * (abs(weight) != 1 or not factors) + list(
            map(_variable, factors)
        )
        sign = ("-" if weight < 0 else "") if not text else (" - " if weight < 0 else " + ")
        text += sign + " * ".join(parts)
    return text or "0"


def _variable(name: str) -> str:
    return name[0].upper() + name[1:]


def _binding(name: str) -> str:
    return f"{name}({_variable(name)})"


@dataclass(frozen=True, slots=True)
class Omission:
    kind: str  # "rule", "variable" or "field"
    name: str
    reason: str
    advice: str | None = None

    def __str__(self) -> str:
        subject = self.name if self.kind == "field" else shown(self.name)
        return f"{self.kind} {subject} cannot be imported: {self.reason}"


@dataclass(frozen=True, slots=True)
class _Carried:
    condition: Condition
    helpers: Helpers
    arithmetic: Arithmetic


class Importer:
    def __init__(self, definition: BedrockDefinition, budget: Budget) -> None:
        self._definition = definition
        self._budget = budget
        self.omitted = [
            Omission("field", name, "its meaning is unknown") for name in definition.unknown_fields
        ]
        self.vocabulary = ImportedNames(
            members={n: member_names(t.values) for n, t in definition.types.items()}
        )
        for original, name in input_names(definition.variables).items():
            self._declare(definition.variables[original], name)
        self._taken = {one.name for one in self.vocabulary.inputs.values()}
        self.rules = dict(zip(rule_names([r.id for r in definition.rules]), definition.rules, strict=True))
        self.carried: dict[str, _Carried] = {}
        self._failures: dict[str, Omission] = {}
        self._carry_rules()

    def _declare(self, variable: BedrockVariable, name: str) -> None:
        types = self._definition.types
        if variable.type in types and types[variable.type].values:
            self.vocabulary.inputs[variable.name] = Input(name, "enum", variable.type)
        elif variable.type not in types and variable.type.lower() in _TYPES:
            self.vocabulary.inputs[variable.name] = Input(name, _TYPES[variable.type.lower()])
        else:
            fault = "has no values" if variable.type in types else "is not declared"
            advice = None if variable.type in types else nearest(variable.type, [*types, *_TYPES])
            reason = f"its type, {shown(variable.type)}, {fault}"
            self.omitted.append(Omission("variable", variable.name, reason, advice))
            self.vocabulary.omitted.add(variable.name)

    def _carry_rules(self) -> None:
        for name in self.rules:
            self._carry(name, TRUE)
        # A rule such as `(> income 0)` makes it safe for another to divide by `income`.
        conditions = [one.condition for one in self.carried.values()]
        known = all_of(
            *(c for c in conditions if any(isinstance(part, PolynomialTest) for part in literals(c)))
        )
        for name in [name for name, failure in self._failures.items() if "divide by zero" in failure.reason]:
            del self._failures[name]
            self._carry(name, known)
        self.omitted += [self._failures[name] for name in self.rules if name in self._failures]

    def _carry(self, name: str, known: Condition) -> None:
        rule = self.rules[name]
        helpers = Helpers(constant(name), self._taken, self._budget)
        arithmetic = Arithmetic(helpers)
        try:
            meaning = Meaning(self.vocabulary, helpers, arithmetic)
            condition = meaning.condition(parse(rule.expression), {}, known)
            self.carried[name] = _Carried(condition, helpers, arithmetic)
        except NotCarried as failure:
            self._failures[name] = Omission("rule", rule.id, failure.reason, failure.advice)

    def warnings(self) -> Iterator[Diagnostic]:
        """Every way in which a verdict may differ from the definition's."""
        for omission in self.omitted:
            yield _warning("not-imported", str(omission), omission.advice)
        if self.omitted:
            yield _warning(
                "partial",
                "the policy is partial: a case that the whole definition rules out may get any verdict here, "
                "even `valid`, and a claim that it settles may be `open`",
            )
        if curved := [
            f"`{name}`" for name in self.rules if name in self.carried and not self._is_linear(name)
        ]:
            message = f"variables are multiplied or divided by each other in {', '.join(curved)}"
            yield _warning("not-linear", f"{message}, so a query that leaves them unknown may be `undecided`")
        if not re.fullmatch(r"(?:[01](?:\.\d+)*)?|draft", self._definition.version, re.I):
            yield _warning("version", f"format {shown(self._definition.version)} is read as if it were 1")

    def _is_linear(self, name: str) -> bool:
        return self.carried[name].arithmetic.linear

    def text(self, name: str, file: str) -> str:
        lines = [
            f"%@ policy {name}",
            *property_lines("source", f"{file}, a Bedrock Automated Reasoning definition"),
        ]
        lines += property_lines(
            "context", " ".join(f"Note: {warning.message}." for warning in self.warnings())
        )
        lines.append("")
        for original, one in self.vocabulary.inputs.items():
            lines += self._input(self._definition.variables[original], one)
        for label, rule in self.rules.items():
            lines += ["", *self._rule(label, rule)]
        return "\n".join(lines) + "\n"

    def _input(self, variable: BedrockVariable, one: Input) -> Iterator[str]:
        kind, context = one.type, []
        if one.type == "enum":
            declared, members = self._definition.types[one.enum], self.vocabulary.members[one.enum]
            kind = f"enum({', '.join(members.values())})"
            context = [declared.description] * bool(declared.description)
            for value, description in declared.values.items():
                spelt = members[value] + f" ({value})" * (members[value] != value.lower())
                if description or spelt != members[value]:
                    context.append(f"{spelt}: {description}" if description else spelt)
        yield f"%@ input {one.name}: {kind} {quoted(variable.description)}".removesuffix(' ""')
        yield from property_lines("context", " ".join(part.rstrip(".") + "." for part in context))
        yield from property_lines("source", f"Bedrock variable {variable.name}" * (one.name != variable.name))

    def _rule(self, name: str, rule: BedrockRule) -> Iterator[str]:
        text = rule.text or rule.expression
        if name in self.carried:
            yield f"%@ domain {name} {quoted(text)}"
            yield from property_lines("source", rule.expression if rule.text else "")
            carried = self.carried[name]
            yield from Statements(carried.helpers, fractional=carried.arithmetic.fractional).of(
                carried.condition
            )
        else:
            # With no statement under it, every load of the policy warns of it.
            yield f"%@ assume {name} {quoted(f'NOT IMPORTED, so not enforced: {text}')}"
            yield from property_lines("context", self._failures[name].reason)
            yield from property_lines("source", rule.expression)


def _warning(code: str, message: str, advice: str | None = None) -> Diagnostic:
    return Diagnostic(code, message, None, advice, "warning")
