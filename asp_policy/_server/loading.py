"""Loads a policy for service, and notes every file that it rests on."""

from __future__ import annotations

import pickle
from contextlib import suppress
from dataclasses import dataclass, field, replace

from asp_policy import _signoff
from asp_policy._base.errors import Diagnostic, PolicyError, guarded
from asp_policy._base.limits import Budget
from asp_policy._model.loading import load_source, read_model
from asp_policy._model.model import Model
from asp_policy._policy import policy_of
from asp_policy._server.settings import Settings
from asp_policy._syntax.includes import survey


@dataclass(slots=True)
class Loaded:
    """`parcel` is the pickled model, unless there are `problems`."""

    paths: list[str]  # with those that are missing, since their arrival may mend the policy
    texts: dict[str, str] = field(default_factory=dict)  # of the policy's own files, by path
    parcel: bytes = b""
    problems: tuple[Diagnostic, ...] = ()


def attempt_load(path: str, settings: Settings) -> Loaded:
    loaded = Loaded([path])
    try:
        _load(path, settings, loaded)
    except PolicyError as problem:
        loaded.problems = problem.diagnostics
    return loaded


@guarded
def _load(path: str, settings: Settings, loaded: Loaded) -> None:
    with Budget(settings.timeout, settings.memory_mb) as budget:
        if settings.require_signoff:
            loaded.paths += _signoff_paths(path)
        source = load_source(path, budget)
        files = survey(source, budget)
        loaded.texts = files.texts
        loaded.paths += files.sought
        model = read_model(source, budget)
        if settings.require_signoff:
            _signoff.require_signoff(model)
        policy_of(model, budget, settings.compiled)
        loaded.parcel = pickle.dumps(model, pickle.HIGHEST_PROTOCOL)


def _signoff_paths(path: str) -> list[str]:
    paths = [_signoff.signoff_path(path), _signoff.questions_path(path)]
    with suppress(PolicyError):  # requiring it reports that
        signoff = _signoff.read_signoff(path)
        if signoff is not None and signoff.document is not None:
            paths.append(_signoff.located(path, signoff.document))
    return paths


def objection_to(model: Model) -> str | None:
    """Why the owner no longer stands by this version. A change to the files since is no objection."""
    with suppress(PolicyError):  # the reload reports a damaged record
        signoff = _signoff.read_signoff(model.file)
        if signoff is not None and signoff.policy_digest == model.digest:
            return _signoff.why_void(replace(signoff, document=None), model)
    return None
