"""A large policy written directly in SMT-LIB, twice over so that two completions can be compared.

A date is kept as its month and its day, and compared as 32 * month + day.
"""

from pathlib import Path

import z3

from tests.oracle import dates
from tests.oracle.claims import Compare, Has, Join, Valued
from tests.oracle.large_policies import evaluate, refs
from tests.oracle.values import NUMERIC

_PRELUDE = Path(__file__).with_name("prelude.smt2").read_text()
# Z3's two arithmetic solvers, tried in turn. Effort is in its own steps, the same on any machine.
_EFFORTS = {2: 50_000, 6: 400_000}
_FAR = 10**40  # beyond any bound that the generated arithmetic can have


class GaveUp(Exception):
    """Z3 could not settle a question, so this query goes unchecked."""


def _int(number):
    return str(number) if number >= 0 else f"(- {-number})"


def _all(*parts):
    return f"(and true {' '.join(parts)})"


def _any(*parts):
    return f"(or false {' '.join(parts)})"


def _relation(op, left, right):
    return f"({'distinct' if op == '!=' else op} {left} {right})"


def _month_and_day(day):
    date = dates.to_date(day)
    return date.year * 12 + date.month - 1, date.day


def _constant(kind, value):
    if kind.kind == "bool":
        return str(value).lower()
    if kind.kind == "date":
        month, day = _month_and_day(value)
        return str(32 * month + day)
    return _int(kind.members.index(value) if kind.kind == "enum" else value)


class _Copy:
    """One completion. Defines `inside` the domain, `answered` if there is an answer set, and `world`."""

    def __init__(self, policy, prefix):
        self.spec, self.prefix = policy.spec, prefix
        self.lines, self.ratios, self.faults = [], {}, {}
        self.cells = [cell for cell in self.spec.cells(policy.examples[0]) if cell != self.spec.table]
        for cell in self.cells:
            self._declare(cell, self.spec.type_of(cell))
        for definition in policy.definitions:
            self._encode(definition)
        for name, role in [("inside", "domain"), ("answered", "constraint")]:
            barred = (self[each.name] for each in policy.definitions if each.role == role)
            self._define(name, "Bool", f"(not {_any(*barred)})")
        self._define("world", "Bool", _all(self["answered"], f"(not {_any(*self.faults.values())})"))

    def __getitem__(self, name):
        return f"|{self.prefix} {name}|"

    def _define(self, name, sort, body):
        self.lines.append(f"(define-fun {self[name]} () {sort} {body})")

    def _declare(self, name, kind):
        self._define(f"{name}?", "Bool", "true")
        if kind.kind == "date":
            month, day = self[f"{name} month"], self[f"{name} day"]
            self.lines.append(f"(declare-const {month} Int) (declare-const {day} Int)")
            self._define(
                f"{name} typed", "Bool", f"(and (<= 12000 {month} 107999) (<= 1 {day} (length {month})))"
            )
            self._define(name, "Int", f"(+ (* 32 {month}) {day})")
            return
        self.lines.append(f"(declare-const {self[name]} {'Bool' if kind.kind == 'bool' else 'Int'})")
        self._define(f"{name} typed", "Bool", self._within(self[name], kind))

    def _within(self, term, kind):
        low, high = (0, len(kind.members) - 1) if kind.kind == "enum" else (kind.low, kind.high)
        return _all(
            *(f"({op} {term} {_int(end)})" for op, end in [(">=", low), ("<=", high)] if end is not None)
        )

    def _encode(self, definition):
        name = definition.name
        if definition.role == "total":
            self._define(f"{name}?", "Bool", "true")
            self._define(name, "Int", self._total(*definition.total))
            return
        applies, faults = [], []
        for clause in definition.clauses:
            bound = [self[f"{each}?"] for each in refs([clause.tests, clause.value])]
            ratios = [
                tree for tree in [clause.value, *(test[1] for test in clause.tests)] if _is(tree, "ratio")
            ]
            zero = _any(*(f"(= {self._term(ratio[2])} 0)" for ratio in ratios))
            others = [self._test(test) for test in clause.tests if not _is(test[1], "ratio")]
            faults.append(_all(*bound, *others, zero))
            applies.append(_all(*bound, *map(self._test, clause.tests), f"(not {zero})"))
        if definition.role != "number":
            self._define(name, "Bool", _any(*applies))
        elif _is(definition.clauses[0].value, "ratio"):
            self._define(f"{name}?", "Bool", applies[0])
            self.ratios[name] = definition.clauses[0].value
        else:
            values = [self._term(clause.value) for clause in definition.clauses]
            self._define(f"{name}?", "Bool", _any(*applies))
            self._define(name, "Int", f"(ite {applies[0]} {values[0]} {values[-1]})")
            faults.append(_all(applies[0], applies[-1], f"(distinct {values[0]} {values[-1]})"))
            if name in self.spec.outputs:
                faults.append(
                    _all(self[f"{name}?"], f"(not {self._within(self[name], self.spec.outputs[name])})")
                )
        self.faults[name] = _any(*faults)

    def _total(self, function, tier):
        total, table = "0", self.spec.inputs["lines"]
        for row in range(1, table.high + 1):
            counted = f"(= {self[f'lines[{row}].tier']} {_constant(table.columns[0][1], tier)})"
            share = f"(ite {counted} {1 if function == 'count' else self[f'lines[{row}].cost']} 0)"
            total = f"({'most' if function == 'max' else '+'} {total} {share})"
        return total

    def _date(self, term):
        if term[0] == "day":
            return tuple(map(str, _month_and_day(term[1])))
        if term[0] == "ref":
            return self[f"{term[1]} month"], self[f"{term[1]} day"]
        month, day = self._date(term[1])
        month = f"(+ {month} {self._term(term[2])})"
        return month, f"(least {day} (length {month}))"

    def _term(self, term):
        if isinstance(term, int):
            return _int(term)
        op = term[0]
        if op == "ref":
            return self[term[1]]
        if op in ("day", "add_months"):
            return "(+ (* 32 {}) {})".format(*self._date(term))
        if op == "days":
            return "(days {} {})".format(*self._date(term[1]))
        if op.endswith("_between"):
            months = f"(months {' '.join([*self._date(term[1]), *self._date(term[2])])})"
            return months if op == "months_between" else f"(div {months} 12)"
        left, right = self._term(term[1]), self._term(term[-1])
        if op == "*" and _is(term[2], "ref"):
            # Case by case, which keeps it linear.
            cases = (
                f"(ite (= {right} {each}) (* {each} {left}) 0)"
                for each in self.spec.inputs[term[2][1]].values()
            )
            return f"(+ {' '.join(cases)})"
        special = {
            "abs": f"(abs {left})",
            "/": f"(quot {left} {right})",
            "\\": f"(- {left} (* {right} (quot {left} {right})))",
        }
        return special.get(op, f"({op} {left} {right})")

    def _test(self, test):
        if test[0] == "absent":
            return f"(not {self[f'{test[1]}?']})"
        if test[0] == "flag":
            return self.formula(Has(test[1], None, test[2]))
        if test[0] == "is":
            return self.formula(Compare(test[1], "=" if test[3] else "!=", test[2]))
        if _is(test[1], "ratio"):
            return self._ratio(test[1], test[0], test[2])
        return _relation(test[0], self._term(test[1]), self._term(test[2]))

    def _ratio(self, ratio, op, constant):
        top, bottom = self._term(ratio[1]), self._term(ratio[2])
        at_least, above = (f"(reaches {top} {bottom} {_int(each)})" for each in (constant, constant + 1))
        return _relation(op, f"(ite {above} 1 (ite {at_least} 0 (- 1)))", "0")

    def formula(self, formula):
        if isinstance(formula, Join):
            return (_all if formula.every else _any)(*map(self.formula, formula.parts))
        name = formula.name
        if isinstance(formula, Has | Valued):
            atom = self[name if isinstance(formula, Has) else f"{name}?"]
            return atom if formula.wanted else f"(not {atom})"
        if name in self.ratios:
            test = self._ratio(self.ratios[name], formula.op, formula.constant)
        elif isinstance(formula, Compare):
            test = _relation(formula.op, self[name], _constant(self.spec.types[name], formula.constant))
        else:
            sides = zip(formula.factors, (name, formula.other), strict=True)
            test = _relation(formula.op, *(f"(* {factor} {self[each]})" for factor, each in sides))
            test = _all(self[f"{formula.other}?"], test)
        return _all(self[f"{name}?"], test)

    def fits(self, query):
        """The facts hold. A table that is left out is taken to have its usual number of rows."""
        facts = self.spec.cells(query.facts)
        return _all(*(self._has(cell, facts.get(cell)) for cell in self.cells))

    def _has(self, cell, value):
        kind = self.spec.type_of(cell)
        if value is None:
            return self[f"{cell} typed"]
        if kind.kind != "date":
            return f"(= {self[cell]} {_constant(kind, value)})"
        month, day = _month_and_day(value)
        return f"(and (= {self[f'{cell} month']} {month}) (= {self[f'{cell} day']} {day}))"

    def completes(self, query):
        return _all(self.fits(query), self.formula(query.assumed), self["inside"])

    def good(self, query):
        return _all(self["world"], self.formula(query.claim.formula))


def _is(tree, op):
    return isinstance(tree, tuple) and tree[0] == op


class Smt:
    """Answers as `BruteForce` does, for a policy that is far too large to enumerate."""

    def __init__(self, policy):
        self.policy, self.spec, self.outcome = policy, policy.spec, policy.outcome
        self.one, self.other = _Copy(policy, "one"), _Copy(policy, "other")
        self._solvers = {}
        self._values = [evaluate(policy.definitions, example)[0] for example in policy.examples]

    def _solver(self, arithmetic):
        # Options go on the solver: in a script they would be global, and reach the package's Z3 too.
        solver = z3.SimpleSolver(ctx=z3.Context())
        solver.set("arith.solver", arithmetic, "rlimit", _EFFORTS[arithmetic])
        solver.from_string("\n".join([_PRELUDE, *self.one.lines, *self.other.lines]))
        return solver

    def _possible(self, *parts):
        for arithmetic in _EFFORTS:
            solver = (
                self._solvers.pop(arithmetic) if arithmetic in self._solvers else self._solver(arithmetic)
            )
            solver.push()
            solver.from_string(f"(assert {_all(*parts)})")
            answer = solver.check()
            if answer != z3.unknown:
                solver.pop()
                self._solvers[arithmetic] = solver
                return answer == z3.sat
        raise GaveUp

    def verdict(self, query):
        one = self.one
        scope = one.completes(query)
        if query.claim and self._possible(scope, one.good(query)):
            return "open" if self._possible(scope, f"(not {one.good(query)})") else "valid"
        if not self._possible(scope, one["world"]):
            return "error" if self._possible(scope, one["answered"]) else "inconsistent"
        if query.claim:
            return "invalid"
        return "conditional" if self._possible(scope, f"(not {one['world']})") else "ok"

    def culprits(self, query):
        scope = _all(self.one.completes(query), self.one["answered"])
        names = [name for name, fault in self.one.faults.items() if self._possible(scope, fault)]
        return {*names, *(f"{name}_rule" for name in names)}

    def one_world_each(self, query):
        one = self.one
        return not self._possible(one.fits(query), f"(not {_all(one.completes(query), one['world'])})")

    def settles(self, query, names, output=None):
        one, other = self.one, self.other
        if output in one.ratios:
            return None  # comparing two quotients is not linear
        both = [
            one.completes(query),
            other.completes(query),
            *(f"(= {one[name]} {other[name]})" for name in names),
        ]
        if not output:
            return not self._possible(*both, one.good(query), f"(not {other.good(query)})")
        differ = f"(distinct {one[output]} {other[output]})"
        if self.spec.outputs[output].kind != "bool":
            has, also = one[f"{output}?"], other[f"{output}?"]
            differ = _any(f"(distinct {has} {also})", _all(has, differ))
        return not self._possible(*both, one["world"], other["world"], differ)

    def summary(self, query, name, reported):
        """Confirms the reported bounds, rather than searching for them."""
        kind, scope = self.spec.outputs[name], _all(self.one.completes(query), self.one["world"])

        def possible(formula):
            return self._possible(scope, self.one.formula(formula))

        if kind.kind == "bool":
            values = [value for value in (False, True) if possible(Has(name, None, value))]
            return {"value": values[0]} if len(values) == 1 else {"possible": frozenset(values)}
        if not possible(Valued(name)):
            return {"value": None}
        bounds = {}
        for key, beyond, far in [("min", "<", -_FAR), ("max", ">", _FAR)]:
            bound = reported.get(key, reported.get("value"))
            if bound is None:
                right = kind.kind != "date" and possible(Compare(name, beyond, far))
            else:
                right = possible(Compare(name, "=", bound)) and not possible(Compare(name, beyond, bound))
            bounds[key] = bound if right else "another"
        may_be_null = possible(Valued(name, False))
        if not may_be_null and bounds["min"] == bounds["max"] is not None:
            return {"value": bounds["min"]}
        return bounds | {"may_be_null": may_be_null}

    def samples(self, name):
        kind = self.spec.types[name]
        if kind.kind not in NUMERIC:
            return list(kind.members)
        near = [
            values[name] + step
            for values in self._values
            if values[name] is not None
            for step in (-1, 0, 0, 1)
        ]
        if kind.kind == "date":
            return [min(max(day, dates.FIRST_INPUT), dates.LAST_INPUT) for day in near]
        return [value for value in near if kind.admits(value)] or [0]

    def assignment(self, rng):
        example = rng.choice(self.policy.examples)
        return {
            name: (rng.choice(self.policy.examples) if rng.random() < 0.2 else example)[name]
            for name in example
        }
