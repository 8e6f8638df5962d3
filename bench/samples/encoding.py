"""A policy in Z3, kept warm: a solver for each length of its table, and push, two checks and pop a query."""

import z3

from bench.stock import VERDICTS


def cents(amount):
    return round(float(amount) * 100)


class Inputs:
    """Declares the variables of one record, the facts or a row, and remembers how a fact sets each."""

    def __init__(self, solver, prefix=""):
        self.solver, self._prefix, self._setters = solver, prefix, {}
        self._context, self._integer = solver.ctx.ref(), z3.IntSort()

    def flag(self, name):
        flag = z3.Bool(self._prefix + name)
        literals = z3.Not(flag), flag
        self._setters[name] = lambda value: self._assert(literals[value].ast)
        return flag

    def number(self, name, low, high=None, read=int):
        number = z3.Int(self._prefix + name)
        self.solver.add(number >= low, high is None or number <= high)
        self._setters[name] = lambda value: self._equate(number, read(value))
        return number

    def enum(self, name, members):
        """Whether it is each member."""
        flags = {member: z3.Bool(f"{self._prefix}{name}={member}") for member in members}
        self.solver.add(z3.PbEq([(flag, 1) for flag in flags.values()], 1))
        self._setters[name] = lambda value: self._assert(flags[value].ast)
        return flags

    def subset(self, name, members):
        inner = Inputs(self.solver, f"{name}.")
        self._setters[name] = lambda value: inner.set({member: member in value for member in members})
        return {member: inner.flag(member) for member in members}

    def date(self, name):
        """Its year, and its month and day as one number: 229 is 29 February."""
        inner = Inputs(self.solver, f"{name}.")
        year, day = inner.number("year", 1000, 8999), inner.number("day", 101, 1231)
        ends = [131, 228, 331, 430, 531, 630, 731, 831, 930, 1031, 1130, 1231]
        ordinary = [z3.And(day > end // 100 * 100, day <= end) for end in ends]
        self.solver.add(z3.Or(*ordinary, z3.And(day == 229, is_leap(year))))
        self._setters[name] = lambda text: inner.set(
            {"year": int(text[:4]), "day": int(text[5:7] + text[8:])}
        )
        return year, day

    def table(self, name, length):
        rows = [Inputs(self.solver, f"{name}[{row}].") for row in range(length)]
        self._setters[name] = lambda value: list(map(Inputs.set, rows, value))
        return rows

    def set(self, facts):
        for name, value in facts.items():
            self._setters[name](value)

    # Z3's C functions, because its Python operators would take several times as long as the solving.

    def _assert(self, ast):
        z3.Z3_solver_assert(self._context, self.solver.solver, ast)

    def _equate(self, number, value):
        constant = z3.Z3_mk_int(self._context, value, self._integer.ast)
        self._assert(z3.Z3_mk_eq(self._context, number.ast, constant))


def is_leap(year):
    return z3.And(year % 4 == 0, z3.Or(year % 100 != 0, year % 400 == 0))


def warm_z3(sample):
    """A function from facts to the verdict on the sample's claim."""
    solvers = []
    for length in range(sample.MOST_ROWS + 1):
        inputs, claim = Inputs(z3.Solver()), z3.Bool("claim")
        inputs.solver.add(claim == sample.encode(inputs, length))
        solvers.append((inputs, (claim, z3.Not(claim))))

    def verdict(facts):
        inputs, claims = solvers[len(facts.get(sample.TABLE, ()))]
        solver = inputs.solver
        solver.push()
        inputs.set(facts)
        holds, fails = (
            z3.Z3_solver_check_assumptions(solver.ctx.ref(), solver.solver, 1, (z3.Ast * 1)(claim.ast))
            == z3.Z3_L_TRUE
            for claim in claims
        )
        solver.pop()
        return VERDICTS[holds, fails]

    return verdict
