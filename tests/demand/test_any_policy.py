"""The engine's own random policies and oracles, with every list of facts taken for a long one."""

import pytest

from asp_policy._demand.slicing import Slicer
from asp_policy._model import program
from asp_policy._reason import inquiry
from tests.oracle.aside import SetAside
from tests.property import suites
from tests.seeds import seeds


class WithKeysAsConstants(SetAside):
    def narrowly_refuted(self, kept, query, verdict):
        if not super().narrowly_refuted(kept, query, verdict):
            return False
        known = {name: value for name, value in query.facts.items() if name != self.spec.table}
        return SetAside(self.spec, known).narrowly_refuted(kept, query, verdict)

    def widely_refuted(self, kept, query, verdict):
        return SetAside.narrowly_refuted(self, kept, query, verdict) or super().widely_refuted(
            kept, query, verdict
        )


@pytest.mark.parametrize("chunk", seeds(1))
@pytest.mark.parametrize(("suite", "count"), [("core", 12), ("fractions", 3), ("times", 3)])
def test_joins_and_slices_agree_with_the_oracles(monkeypatch, suite, count, chunk):
    slices, sliced = [], Slicer.slice
    monkeypatch.setattr(program, "_MANY_FACTS", 0)
    monkeypatch.setattr(inquiry, "_MANY_ROWS", -1)
    monkeypatch.setattr(suites, "SetAside", WithKeysAsConstants)
    monkeypatch.setattr(Slicer, "slice", lambda *arguments: slices.append(1) or sliced(*arguments))
    report = suites.run_policies(suite, [f"{chunk}/{index}" for index in range(count)])
    assert not report.disagreements, "\n\n".join(report.disagreements[:3])
    assert slices or suite != "core"
