"""One Z3 solver that is fed SMT-LIB text, and the handler that keeps such solvers in a child process."""

from __future__ import annotations

from typing import Any

# A model, with a fraction as text such as `1/3`; None if there is none; or the reason why Z3 gave up.
Outcome = dict[str, int | str] | str | None

_LONGEST = 4000  # digits; Python refuses to read many more


class Session:
    def __init__(self) -> None:
        import z3

        self._z3: Any = z3
        self.effort = 0  # so far
        self._context = z3.Context()  # its own, for the sake of threads and of repeatable answers
        self._solver = z3.SimpleSolver(ctx=self._context)

    def check(self, text: str, assumptions: list[str], seconds: float, effort: int = 0) -> Outcome:
        """`effort` is a limit in Z3's own steps, which unlike time is the same in every run."""
        z3, solver = self._z3, self._solver
        if text:
            solver.from_string(text)
        solver.set(timeout=min(max(int(seconds * 1000), 0) + 1, 2**31), rlimit=effort, ctrl_c=False)
        answer = solver.check([z3.Bool(name, self._context) for name in assumptions])
        if effort:
            self.effort = solver.statistics().get_key_value("rlimit count")
        if answer == z3.unknown:
            return str(solver.reason_unknown())
        return self._values(solver.model()) if answer == z3.sat else None

    def _values(self, model: Any) -> dict[str, int | str]:
        """Reads the model through the C interface, which is several times as fast."""
        z3, context, handle = self._z3, self._context.ref(), model.model
        values: dict[str, int | str] = {}
        for index in range(z3.Z3_model_get_num_consts(context, handle)):
            constant = z3.Z3_model_get_const_decl(context, handle, index)
            name = z3.Z3_get_symbol_string(context, z3.Z3_get_decl_name(context, constant))
            value = z3.Z3_model_get_const_interp(context, handle, constant)
            truth = z3.Z3_get_bool_value(context, value)
            text = str(int(truth > 0)) if truth else z3.Z3_get_numeral_string(context, value)
            values[name] = text if "/" in text or len(text) > _LONGEST else int(text)
        return values


class Sessions:
    def __init__(self, memory_mb: int) -> None:
        import z3

        z3.set_param("memory_max_size", memory_mb)
        self._failures = z3.Z3Exception, MemoryError
        self._open: dict[int, Session] = {}

    def check(self, key: int, closed: list[int], *request: Any) -> Outcome:
        for old in closed:
            self._open.pop(old, None)
        try:
            return (self._open.get(key) or self._open.setdefault(key, Session())).check(*request)
        except self._failures as failure:
            return str(failure) or "out of memory"

    def effort(self, key: int) -> int:
        return self._open[key].effort
