"""The workload's verdicts by other means: stock clingo, grounded for each query, and Z3, kept warm."""

from itertools import pairwise
from pathlib import Path

import z3

from bench.stock import VERDICTS, clingo_verdict
from bench.workload import AMOUNTS, BOOLEANS, HIGHEST, flag_literals, refusals


def z3_verdict(solver, claim):
    return VERDICTS[solver.check(claim) == z3.sat, solver.check(z3.Not(claim)) == z3.sat]


class Regrounding:
    def __init__(self, count):
        lines = [Path(__file__).with_name("regrounding.lp").read_text("utf-8")]
        cuts = {name: {HIGHEST} for name in AMOUNTS}
        for n, refusal in enumerate(refusals(count)):
            floors = [f"above({name},{floor})" for name, floor in refusal.floors]
            lines.append(f"refused :- {', '.join(flag_literals(refusal) + floors)}, not excused({n}).")
            lines.append(f"excused({n}) :- {refusal.waiver}, not above({refusal.cap[0]},{refusal.cap[1]}).")
            for name, cut in (*refusal.floors, refusal.cap):
                cuts[name].add(cut)
        for name, values in cuts.items():
            lines.append(f"cut({name},({';'.join(f'{a},{b}' for a, b in pairwise(sorted(values)))})).")
        self.program = "\n".join(lines)

    def verdict(self, facts):
        lines = [
            f"{name}." if name in facts else f"{{{name}}}." for name in BOOLEANS if facts.get(name, True)
        ]
        lines += [f"value({name},{facts[name]})." for name in AMOUNTS if name in facts]
        return clingo_verdict(self.program + "".join(lines), "approved")


class WarmZ3:
    def __init__(self, count):
        lines = [f"(declare-const {name} Bool)" for name in [*BOOLEANS, "approved"]]
        lines += [f"(declare-const {name} Int) (assert (<= 0 {name} {HIGHEST}))" for name in AMOUNTS]
        lines.append("(assert (= approved (not (or")
        for refusal in refusals(count):
            tests = [name if value else f"(not {name})" for name, value in refusal.flags]
            tests += [f"(> {name} {floor})" for name, floor in refusal.floors]
            tests.append(f"(not (and {refusal.waiver} (<= {refusal.cap[0]} {refusal.cap[1]})))")
            lines.append(f"(and {' '.join(tests)})")
        self.solver = z3.Solver()
        self.solver.from_string("\n".join(lines) + "))))")
        self.claims = z3.Bool("approved"), z3.Not(z3.Bool("approved"))
        self.flags = {name: (z3.Not(z3.Bool(name)), z3.Bool(name)) for name in BOOLEANS}
        self.amounts = {name: z3.Int(name) for name in AMOUNTS}
        self.integer = z3.IntSort()

    def verdict(self, facts):
        # Z3's C functions, because its Python operators would take several times as long as the solving.
        context, solver = self.solver.ctx.ref(), self.solver.solver
        self.solver.push()
        for name, value in facts.items():
            if name in self.flags:
                z3.Z3_solver_assert(context, solver, self.flags[name][value].ast)
            else:
                number = z3.Z3_mk_int(context, value, self.integer.ast)
                z3.Z3_solver_assert(context, solver, z3.Z3_mk_eq(context, self.amounts[name].ast, number))
        holds, fails = (
            z3.Z3_solver_check_assumptions(context, solver, 1, (z3.Ast * 1)(claim.ast)) == z3.Z3_L_TRUE
            for claim in self.claims
        )
        self.solver.pop()
        return VERDICTS[holds, fails]


class Z3Cores:
    """Z3, kept warm, shrinking an unsatisfiable core until each of its members is needed.

    With `rules`, each rule is an assumption too, as in an explanation. Without, only the facts are.
    """

    def __init__(self, count, rules):
        lines = [
            f"(declare-const {name} Bool)" for name in [*BOOLEANS, "approved", "refused", "closed_world"]
        ]
        lines += [f"(declare-const {name} Int) (assert (<= 0 {name} {HIGHEST}))" for name in AMOUNTS]
        lines.append("(assert (=> closed_world (= approved (not refused))))")
        names, supports = ["closed_world"], []
        for n, refusal in enumerate(refusals(count)):
            names += [f"refusal{n}", f"exception{n}"]
            lines += [f"(declare-const {name}{n} Bool)" for name in ("refusal", "exception", "excused")]
            tests = [name if value else f"(not {name})" for name, value in refusal.flags]
            tests += [f"(> {name} {floor})" for name, floor in refusal.floors]
            body = f"(and {' '.join(tests)} (not excused{n}))"
            excuse = f"(and {refusal.waiver} (<= {refusal.cap[0]} {refusal.cap[1]}))"
            lines.append(f"(assert (=> exception{n} (= excused{n} {excuse})))")
            lines.append(f"(assert (=> (and refusal{n} {body}) refused))")
            supports.append(f"(not refusal{n}) {body}")
        lines.append(f"(assert (=> refused (or {' '.join(supports)})))")
        if rules:
            self.solver = z3.Solver()
            self.solver.from_string("\n".join(lines))
        else:
            self.solver = WarmZ3(count).solver
        self.rules = [z3.Bool(name) for name in names] if rules else []
        self.claims = z3.Not(z3.Bool("approved")), z3.Bool("approved")
        self.flags = {name: (z3.Not(z3.Bool(name)), z3.Bool(name)) for name in BOOLEANS}
        self.amounts = {name: (z3.Int(name), z3.Bool(f"given_{name}")) for name in AMOUNTS}
        self.integer = z3.IntSort()

    def explain(self, facts):
        """The verdict, and the size of a minimal core."""
        context, solver = self.solver.ctx.ref(), self.solver.solver
        self.solver.push()
        premises = []
        for name, value in facts.items():
            if name in self.flags:
                premises.append(self.flags[name][value].ast)
            else:
                amount, given = self.amounts[name]
                equal = z3.Z3_mk_eq(context, amount.ast, z3.Z3_mk_int(context, value, self.integer.ast))
                z3.Z3_solver_assert(context, solver, z3.Z3_mk_implies(context, given.ast, equal))
                premises.append(given.ast)
        premises += [rule.ast for rule in self.rules]
        try:
            for verdict, denial in zip(("valid", "invalid"), self.claims, strict=True):
                if (core := self._core(denial, premises)) is not None:
                    return verdict, len(self._shrunk(denial, core))
            return "open", 0
        finally:
            self.solver.pop()

    def _shrunk(self, denial, core):
        needed = 0
        while needed < len(core):
            smaller = self._core(denial, core[:needed] + core[needed + 1 :])
            core, needed = (core, needed + 1) if smaller is None else (smaller, needed)
        return core

    def _core(self, denial, premises):
        context, solver, size = self.solver.ctx.ref(), self.solver.solver, len(premises) + 1
        assumptions = (z3.Ast * size)(denial.ast, *premises)
        if z3.Z3_solver_check_assumptions(context, solver, size, assumptions) == z3.Z3_L_TRUE:
            return None
        core = z3.AstVector(z3.Z3_solver_get_unsat_core(context, solver), self.solver.ctx)
        used = {z3.Z3_ast_vector_get(context, core.vector, at).value for at in range(len(core))}
        return [premise for premise in premises if premise.value in used]
