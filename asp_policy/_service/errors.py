"""The one shape of an error. It has no key that a result has, but for `format`."""

from __future__ import annotations

from typing import Any

from asp_policy._base.errors import PolicyError
from asp_policy._base.results import FORMAT


def error_data(problem: PolicyError) -> dict[str, Any]:
    first, diagnostics = problem.diagnostics[0], [one.to_dict() for one in problem.diagnostics]
    described = {"code": first.code, "message": first.message, "diagnostics": diagnostics}
    return {"error": described, "format": FORMAT}
