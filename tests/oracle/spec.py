"""A generated policy: its text, and what the generator knows about it."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from tests.oracle.claims import TRUE, Claim, names_in


@dataclass(frozen=True)
class Head:
    """One atom in a statement's head, described well enough to set the statement aside."""

    name: str
    args: tuple = ()
    sorts: tuple = ()  # for each argument: member, row, number or date, or "" if it has no variable
    condition: str = ""
    computed: bool = False  # its last argument comes from arithmetic, an aggregate or a numeric input

    def __str__(self):
        return f"{self.name}({','.join(self.args)})" if self.args else self.name


@dataclass(frozen=True)
class Statement:
    head: str  # empty in a constraint
    body: str = ""
    atoms: tuple = ()
    fault: str | None = None  # a body that holds exactly when an operation here is undefined
    cost: str | None = None  # makes it a weak constraint

    def __str__(self):
        if self.cost:
            return f":~ {self.body}. [{self.cost}]"
        return f"{self.head} :- {self.body}.".lstrip() if self.body else f"{self.head}."


def derive(head, body="", fault=None):
    return Statement(str(head), body, (head,), fault)


def conjoin(*parts):
    """A body. A semicolon ends a condition, which a comma would continue."""
    text = ""
    for part in filter(None, parts):
        text += (("; " if " : " in text else ", ") if text else "") + part
    return text


@dataclass
class Rule:
    name: str | None  # None is replaced by `line_N`
    statements: list
    kind: str = "rule"
    on_inputs: bool = False  # a `domain` constraint, or a rule that one depends on


@dataclass
class Spec:
    inputs: dict
    outputs: dict
    rules: list
    background: list = field(default_factory=list)
    stratified: bool = True
    # Pairs of sets of inputs. With an unknown in both of a pair, `undecided` is allowed.
    beyond: list = field(default_factory=list)
    # For each sort, ever wider lists of terms that stand in for "any value" of a rule that is set aside.
    windows: dict = field(default_factory=dict)
    unrelated: tuple = ()  # outputs that claims compare with constants only
    timezone: str | None = None

    def __post_init__(self):
        if "number" in self.windows:  # a claim may compare an output with a square, or with whole units
            far = [*range(-9, 10), *range(-1000, 1001, 50)]
            self.windows = self.windows | {"number": [*self.windows["number"], far]}
        lines = [f'%@ policy generated timezone "{self.timezone}"'] if self.timezone else []
        lines += [f"%@ input {name}: {kind}" for name, kind in self.inputs.items()]
        lines += [f"%@ output {name}: {kind}" for name, kind in self.outputs.items()]
        lines += [f"{fact}." for fact in self.background]
        for rule in sorted(self.rules, key=lambda rule: rule.name is not None):
            if rule.name:
                lines.append(f"%@ {rule.kind} {rule.name}")
            else:
                rule.name = f"line_{len(lines) + 1}"
            lines += map(str, rule.statements)
        self.text = "\n".join(lines) + "\n"
        self.types = self.inputs | self.outputs
        self.table = next((name for name, kind in self.inputs.items() if kind.kind == "table"), None)

    def to_json(self, facts):
        return {name: self.inputs[name].to_json(value) for name, value in facts.items()}

    def cells(self, facts):
        """Every scalar, set and cell by its name in `missing`; None if unknown. A table is its length."""
        found = {}
        for name, kind in self.inputs.items():
            value = facts.get(name)
            if kind.kind != "table" or value is None:
                found[name] = value
                continue
            found[name] = len(value)
            for number, row in enumerate(value, 1):
                for (column, _), cell in zip(kind.columns, row, strict=True):
                    found[f"{name}[{number}].{column}"] = cell
        return found

    def unknowns(self, facts):
        return [name for name, value in self.cells(facts).items() if value is None]

    def type_of(self, cell):
        name, _, column = cell.partition(".")
        return dict(self.inputs[self.table].columns)[column] if column else self.inputs[name]

    def without(self, facts, cell):
        if cell in facts:
            return {name: value for name, value in facts.items() if name != cell}
        columns = [column for column, _ in self.inputs[self.table].columns]
        rows = tuple(
            tuple(
                None if cell == f"{self.table}[{number}].{column}" else value
                for column, value in zip(columns, row, strict=True)
            )
            for number, row in enumerate(facts[self.table], 1)
        )
        return facts | {self.table: rows}

    def table_matters(self, names):
        """Whether one of these names, or anything that might break, depends on the table."""
        reached, breaks = self._downstream
        return breaks or bool(reached & set(names))

    def lacks_table(self, facts, names):
        return self.table is not None and self.table not in facts and self.table_matters(names)

    def is_sampled(self, facts, names):
        """Whether brute force sees only some of the completions, as it tries only short tables."""
        return self.lacks_table(facts, names)

    def may_be_undecided(self, query):
        unknown = {name.partition("[")[0] for name in self.unknowns(query.facts)}
        hard = any(unknown & one and unknown & other for one, other in self.beyond)
        return hard or self.lacks_table(query.facts, query.names(self))

    @cached_property
    def _downstream(self):
        reached, breaks = {self.table}, False
        statements = [statement for rule in self.rules for statement in rule.statements]
        for _ in statements:
            for statement in statements:
                if reached & set(re.findall(r"\w+", str(statement))):
                    reached |= {atom.name for atom in statement.atoms}
                    breaks |= not statement.atoms or statement.fault is not None
        valued = any(kind.kind != "bool" and name in reached for name, kind in self.outputs.items())
        return reached, breaks or valued or not self.stratified


@dataclass(frozen=True)
class Query:
    facts: dict
    given: Claim | None = None
    claim: Claim | None = None  # None asks `decide`

    @property
    def assumed(self):
        return self.given.formula if self.given else TRUE

    def names(self, spec):
        return names_in(self.claim.formula) if self.claim else set(spec.outputs)


@dataclass(frozen=True)
class Outcome:
    """What a policy makes of one value for every input."""

    in_domain: bool
    worlds: list
    broken: bool
