"""What a worker process of the server does: it answers one query, or loads one policy, at a time."""

from __future__ import annotations

import os
import pickle
from contextlib import suppress
from dataclasses import dataclass, field, replace

from asp_policy import _signoff
from asp_policy._base.errors import Diagnostic, PolicyError, error, guarded
from asp_policy._base.limits import Budget
from asp_policy._base.processes import set_time_limit
from asp_policy._data import data_files, tables_from
from asp_policy._model.loading import load_source, read_model
from asp_policy._model.model import Model, identity
from asp_policy._policy import Policy, engine_of, policy_of, policy_on
from asp_policy._server.changes import Changed, Update, in_force
from asp_policy._server.queries import NeedsModel, Queries, ServerSettings
from asp_policy._syntax.includes import survey

_QUERIES = [f"asp_policy._queries.{name}" for name in ("check", "decide", "solve", "why")]
_COMPILER = "asp_policy._reason.compiled", "asp_policy._reason.entry"
PRELOADED = __name__, "asp_policy._cli", *_QUERIES, *_COMPILER, "clingo", "lark", "z3"


class Handler:
    def __init__(self, settings: ServerSettings, may_wait: bool) -> None:
        """`may_wait` for a language model."""
        self._settings, self._queries = settings, Queries(settings, may_wait, set_time_limit)
        self._policies: dict[str, Policy] = {}
        self._prepared: dict[str, tuple[bytes, Policy]] = {}  # until the first query of that version
        self._changed: dict[str, Changed] = {}

    def hold(self, name: str, pickled: bytes) -> None:
        is_prepared = name in self._prepared and self._prepared[name][0] == pickled
        policy = self._prepared.pop(name)[1] if is_prepared else self._unpickled(pickled)
        self._policies[name] = self._with_changes(name, policy)

    def change(self, name: str, update: Update) -> None:
        self._changed[name] = update.applied_to(self._changed.get(name, {}))
        if name in self._policies:
            self._policies[name] = self._with_changes(name, self._policies[name])

    def reply(self, method: str, name: str | None, body: bytes) -> tuple[object, ...] | None:
        """The fields of an `HttpReply`, or None if the query has to wait for a language model."""
        with suppress(NeedsModel):
            return tuple(self._queries.reply(method, None if name is None else self._policies[name], body))
        return None

    def prepare(self, name: str, pickled: bytes) -> None:
        """It stops well within a task's limit, at which the worker would be killed."""
        self._prepared[name] = pickled, (policy := self._with_changes(name, self._unpickled(pickled)))
        program = engine_of(policy).program
        if program.tables and program.choice_points:
            return  # a search, which is grounded for each case: no shape of its tables is worth the wait
        with suppress(PolicyError):  # a query will meet the same, and report it
            policy.prepare(timeout=self._settings.timeout / 2)

    def load(self, path: str) -> Loaded:
        return attempt_load(path, self._settings)

    def _with_changes(self, name: str, policy: Policy) -> Policy:
        engine = engine_of(policy)
        tables = in_force(engine.model, self._changed.get(name, {}))
        return policy if tables == engine.model.filled else policy_on(engine.with_data(tables))

    def _unpickled(self, pickled: bytes) -> Policy:
        """It has loaded once before, and the server watches the clock."""
        return policy_of(
            pickle.loads(pickled), Budget(1e9, self._settings.memory_mb), self._settings.compiled
        )


@dataclass(slots=True)
class Loaded:
    """A policy's model, or else its `problems`, with every file that it rests on."""

    paths: list[str]  # with those that are missing, since their arrival may mend the policy
    texts: dict[str, str] = field(default_factory=dict)  # of the policy's own files, by path
    files: dict[str, str] = field(default_factory=dict)  # that fill data tables, by table
    pickled: bytes = b""
    problems: tuple[Diagnostic, ...] = ()


def attempt_load(path: str, settings: ServerSettings) -> Loaded:
    loaded = Loaded([path])
    try:
        _load(path, settings, loaded)
    except PolicyError as problem:
        loaded.problems = problem.diagnostics
    return loaded


@guarded
def _load(path: str, settings: ServerSettings, loaded: Loaded) -> None:
    with Budget(settings.timeout, settings.memory_mb) as budget:
        if settings.require_signoff:
            loaded.paths += _signoff_paths(path)
        source = load_source(path, budget)
        files = survey(source, budget, settings.loading.include_path)
        loaded.texts = files.texts
        loaded.paths += files.sought
        model = read_model(source, budget, settings.loading)
        if settings.require_signoff:
            _signoff.require_signoff(model)
        sources = {**data_files(model, settings.data, loaded.paths), **settings.data}
        loaded.files = {name: _file_in(source) for name, source in sources.items() if name in model.data}
        loaded.paths += loaded.files.values()
        for name, file in loaded.files.items():
            if not os.path.isfile(file):  # a pipe could not be read again
                raise error("file", f"cannot fill `{name}`: there is no file `{file}`")
        model = replace(model, filled=tables_from(model, sources, budget))
        identity(model)  # which hashes the rows once, for every process
        policy_of(model, budget, settings.compiled)
        loaded.pickled = pickle.dumps(model, pickle.HIGHEST_PROTOCOL)


def _file_in(source: str) -> str:
    from asp_policy._rows.workbook import split_sheet

    return split_sheet(source)[0]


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
