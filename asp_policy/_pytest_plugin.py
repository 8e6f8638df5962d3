"""A pytest plugin: each case in a `NAME.cases.yaml` is a test of `NAME.lp`.

pytest loads it in every project, so it imports the engine only once it meets a case file.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from asp_policy._analysis.cases.files import Case
    from asp_policy._base.limits import Budget

_TIMEOUT = "asppolicy_timeout"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(_TIMEOUT, "The time limit in seconds for each case of a policy.", default="")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> CaseFile | None:
    return CaseFile.from_parent(parent, path=file_path) if file_path.name.endswith(".cases.yaml") else None


class CaseFile(pytest.File):
    def collect(self) -> Iterator[CaseItem]:
        from asp_policy._analysis.cases.files import policy_for, read_cases
        from asp_policy._base.errors import PolicyError
        from asp_policy._policy import Policy, engine_of

        try:
            self.engine = engine_of(Policy.load(policy_for(str(self.path)), timeout=self.budget().seconds))
            cases = read_cases(str(self.path), self.engine.model, self.budget())
        except PolicyError as problem:
            raise self.CollectError(str(problem)) from None
        if not cases:
            raise self.CollectError("no case ran: the file has no cases")
        for case in cases:
            yield CaseItem.from_parent(self, name=_test_name(case.name), case=case, file=self)

    def budget(self) -> Budget:
        from asp_policy._base.errors import error
        from asp_policy._base.limits import budget_for

        setting = self.config.getini(_TIMEOUT)
        try:
            return budget_for(float(setting) if setting else None, None)
        except ValueError:
            raise error("usage", f"`{_TIMEOUT}` must be a number of seconds, not `{setting}`") from None


class CaseItem(pytest.Item):
    def __init__(self, *, case: Case, file: CaseFile, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._case, self._file = case, file

    def runtest(self) -> None:
        from asp_policy._analysis.cases.results import failure_text
        from asp_policy._analysis.cases.running import CaseRun

        engine = self._file.engine
        with self._file.budget() as budget:
            result = CaseRun(engine, self._case, budget).run(engine.reader)
        if not result:
            pytest.fail(f"{result.outcome}: {failure_text(result)}", pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._case.span.line - 1, self.name


def _test_name(name: str) -> str:
    from asp_policy._base.errors import printable

    return printable(name).replace("::", ": :")  # pytest splits a test's id there
