"""A policy in service, and its replacement when the files change.

Half of a policy may load, and allow what the whole refuses, and no wait shows that its writer is done. So a
change is served only on the writer's word: a rename, a swapped link, a signal or a sign-off.
"""

from __future__ import annotations

import asyncio
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic, time_ns
from typing import NamedTuple

from asp_policy._base.errors import Diagnostic, PolicyError, error, internal_error, printable
from asp_policy._base.files import read_file
from asp_policy._base.limits import MAX_POLICY_BYTES
from asp_policy._base.pool import Pool
from asp_policy._log.entries import check_names
from asp_policy._model.model import Model, identity
from asp_policy._model.tables import Table
from asp_policy._server.changes import Changed, in_force
from asp_policy._server.metrics import Metrics
from asp_policy._server.queries import ServerSettings
from asp_policy._server.worker import Loaded, attempt_load, objection_to

_POLL = 0.1
_STILL = 0.5  # seconds without a change, before files are read
_RETRY = 5.0  # after a load that failed through no fault of the files

FileStates = dict[str, tuple[int, ...] | None]  # by path: what changes with a file, or None if it is gone


class Version(NamedTuple):
    """A request takes one of these as it arrives, and is answered from that alone."""

    model: Model  # with the changes to its data
    pickled: bytes  # without them
    texts: dict[str, str]
    files: dict[str, str]  # that fill data tables, by table
    rows: Mapping[str, Table]  # of those files


class Served:
    def __init__(
        self,
        path: str,
        settings: ServerSettings,
        metrics: Metrics,
        renames: Renames,
        tell: Callable[[str], None],
    ) -> None:
        if os.path.exists(path) and not os.path.isfile(path):
            raise error("file", f"cannot serve `{path}`: it is not a file")
        self.path, self._settings, self._metrics, self._tell = path, settings, metrics, tell
        self.problems: tuple[Diagnostic, ...] = ()  # why the files on disk are not in service
        self.objection: str | None = None  # which suspends it, until a version that is signed off loads
        self._renames, self._place = renames, place_of(path)
        self._confirmed: FileStates | None = None  # the files as they were when a reload was asked for
        renames.among({path: None})
        self.changed: Changed = {}  # the tables that requests have changed
        self.changing = asyncio.Lock()  # held while those change, or the version that they lie over
        self._started = time_ns()
        loaded = attempt_load(path, settings)
        self.version = _version_of(loaded, None)
        self.name = self.version.model.name
        self._paths = loaded.paths
        renames.among(states_of(self._paths))
        self._show()
        for warning in self.version.model.warnings:
            tell(f"{warning}\n")
        for name in self.version.model.data:
            if name not in self.version.rows:
                tell(printable(f"{self.name}: queries that read `{name}` are refused until it is filled"))

    def set_changed(self, changed: Changed) -> None:
        model, self.changed = self.version.model, changed
        self.version = self.version._replace(model=replace(model, filled=in_force(model, changed)))

    def confirm(self) -> None:
        """Asks for a reload of the files as they are now, however they were written."""
        self._confirmed = states_of(self._paths)

    async def watch(self, loader: Pool, workers: Pool) -> None:
        # A file may have changed between the first load and this first look, so the texts are compared.
        seen = await asyncio.to_thread(self._look)
        unchanged = await asyncio.to_thread(_still_there, self.version.texts)
        data = [state for path, state in seen.items() if path in self.version.files.values()]
        is_settled = all(state and state[-1] < self._started - _POLL * 1e9 for state in data)
        due = None if unchanged and is_settled else monotonic()
        while True:
            await asyncio.sleep(_POLL)
            states = await asyncio.to_thread(self._look)
            if states != seen:
                seen, due = states, monotonic() + _STILL
            elif self._confirmed if due is None else monotonic() >= due:
                try:
                    due = await self._reload(loader, workers, seen)
                except Exception as failure:
                    self._refuse(failure if isinstance(failure, PolicyError) else internal_error(failure))
                    due = monotonic() + _RETRY

    def _look(self) -> FileStates:
        (old_links, old_folder), self._place = self._place, place_of(self.path)
        links, folder = self._place
        if links == old_links and folder != old_folder:
            self.confirm()
        states = states_of(self._paths)
        self._renames.among(states)
        return states

    async def _reload(self, loader: Pool, workers: Pool, seen: FileStates) -> float | None:
        """Says when to try again, if the files changed meanwhile."""
        confirmed = self._confirmed
        if self._settings.require_signoff and self.objection is None:
            self.objection = await asyncio.to_thread(objection_to, self.version.model)
        loaded: Loaded = await loader.run(("load", self.path))
        self._paths = loaded.paths
        if await asyncio.to_thread(states_of, loaded.paths) != seen:
            return monotonic()
        if any(problem.code == "limit" for problem in loaded.problems):
            raise PolicyError(*loaded.problems)
        if self._confirmed is confirmed:  # it counts once, or it would cover an include that is written later
            self._confirmed = None
        renamed = await asyncio.to_thread(self._renames.among, seen)
        try:
            version = await asyncio.to_thread(_version_of, loaded, self.version)
            _keep_redacting(self._settings.redact, self.version.model, version.model)
            if not (confirmed and _agree(confirmed, seen)):
                _require_renamed(self.version, version, renamed, self._settings.require_signoff)
            _keep_changes(self.changed, self.version, version)
            if _differ(self.version, version):
                await workers.warm(("prepare", self.name, version.pickled))
            async with self.changing:
                _keep_changes(self.changed, self.version, version)  # there may be more by now
                self._adopt(version)
        except PolicyError as problem:
            self._refuse(problem)
        return None

    def _adopt(self, version: Version) -> None:
        old, new = self.version.model.digest, version.model.digest
        if (differs := _differ(self.version, version)) or self.problems:
            self._metrics.reloads.labels(self.name, "ok").inc()
            self._tell(printable(f"Reloaded {self.name}: {new}"))
        if differs:
            self._metrics.digests.remove(self.name, old)
            self.version = version
            self.set_changed(self.changed)
            for warning in version.model.warnings:
                self._tell(f"{warning}\n")
        self.problems, self.objection = (), None
        self._show()

    def _refuse(self, problem: PolicyError) -> None:
        self.problems = problem.diagnostics
        self._metrics.reloads.labels(self.name, "failed").inc()
        self._show()
        state = "is out of service" if self.objection else f"stays at {self.version.model.digest}"
        kept = printable(f"Not reloaded: {self.name} {state}")
        self._tell(f"{kept}\n{problem}\n")

    def _show(self) -> None:
        self._metrics.stale.labels(self.name).set(bool(self.problems))
        self._metrics.digests.labels(self.name, self.version.model.digest).set(1)


def _version_of(loaded: Loaded, old: Version | None) -> Version:
    if loaded.problems:
        raise PolicyError(*loaded.problems)
    model: Model = pickle.loads(loaded.pickled)
    for path, text in loaded.texts.items():
        was_full = old is not None and old.texts.get(path, "").strip()
        if not text.strip() and (was_full or path == model.file):
            raise error("empty", f"`{path}` is empty", advice="was it saved?")
    if old is not None and model.name != old.model.name:
        message = f"the policy `{old.model.name}` is now called `{model.name}`"
        raise error("renamed", message, advice="its name is its address, so restart the server to change it")
    if old is not None and old.model.statements and not model.statements:
        raise error("empty", f"`{model.file}` has no rules left", advice="was all of it saved?")
    return Version(model, loaded.pickled, loaded.texts, loaded.files, model.filled)


def _differ(old: Version, new: Version) -> bool:
    return identity(replace(old.model, filled=old.rows)) != identity(new.model)


def _refilled(old: Version, new: Version) -> list[str]:
    """The tables whose file now has other rows."""
    return [n for n, t in new.rows.items() if n not in old.rows or t.checksum != old.rows[n].checksum]


def _keep_changes(changed: Changed, old: Version, new: Version) -> None:
    """A reload neither undoes a change that was acknowledged, nor passes over new rows in silence."""
    for (name, kind), table in changed.items():
        if name in new.model.data and new.model.data[name].type != kind:
            message = f"`{name}` has been changed through the service, and is now declared otherwise"
            raise error("changed-data", message, advice="restart the server, and fill the table again")
        if name in _refilled(old, new) and new.rows[name].checksum != table.checksum:
            message = f"`{name}` was changed through the service, and `{new.files[name]}` too"
            raise error(
                "changed-data", message, advice="make their rows agree and reload, or restart the server"
            )


def _keep_redacting(names: tuple[str, ...], old: Model, new: Model) -> None:
    """An input that has been renamed would have its values logged."""
    for name in names:
        if _can_redact(name, old) and not _can_redact(name, new):
            message = f"`{name}` is redacted in the log, but is no longer an input"
            raise error("redacted", message, advice="restart the server, with --redact as it should be now")


def _can_redact(name: str, model: Model) -> bool:
    try:
        check_names([name], [model])
    except PolicyError:
        return False
    return True


def _agree(before: FileStates, now: FileStates) -> bool:
    return all(now.get(path, state) == state for path, state in before.items())


def _require_renamed(old: Version, new: Version, renamed: set[str], is_signed: bool) -> None:
    """A sign-off names the digest of the whole text, but not of the data."""
    edited = [path for path, text in new.texts.items() if text != old.texts.get(path) and not is_signed]
    for path in *edited, *(new.files[name] for name in _refilled(old, new)):
        if path not in renamed:
            message = f"`{path}` was not seen to be renamed into place, so it may be half written"
            advice = f"once it is whole, run `kill -HUP {os.getpid()}`; or write a new file and rename it"
            raise error("unconfirmed", message, advice=advice)


def _still_there(texts: dict[str, str]) -> bool:
    try:
        return all(read_file(path, MAX_POLICY_BYTES) == text for path, text in texts.items())
    except PolicyError:
        return False


if sys.platform == "linux":
    from inotify_simple import INotify, flags


def states_of(paths: Iterable[str]) -> FileStates:
    """Polled, since no notification follows a swapped link or a network drive on every system."""
    states: FileStates = {}
    for path in paths:
        try:
            status = os.stat(path)
        except (OSError, ValueError):
            states[path] = None
        else:
            states[path] = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return states


def place_of(path: str) -> tuple[list[Path], str]:
    """The links on the way to a file, and the folder that they lead to."""
    absolute = Path(path).absolute()
    links = [step for step in (absolute, *absolute.parents) if os.path.islink(step)]
    return links, os.path.dirname(os.path.realpath(path))


class Renames:
    """The files that were renamed into place, and not written since. Only Linux's inotify tells.

    A file's status cannot: one that was deleted and is being written anew has a new inode too.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._folders: dict[int, str] = {}
        self._arrived: FileStates = {}
        self._inotify = INotify() if sys.platform == "linux" else None

    def among(self, states: FileStates) -> set[str]:
        """Those of these files that came by a rename. Their folders are watched from now on."""
        if self._inotify is None:
            return set()
        changes = flags.MOVED_TO | flags.MOVED_FROM | flags.MODIFY | flags.DELETE
        with self._lock:
            for path in states:
                with suppress(OSError, ValueError):  # a rename that goes unseen is only not trusted
                    for folder in os.path.realpath(os.path.dirname(path)), place_of(path)[1]:
                        self._folders[self._inotify.add_watch(folder, changes)] = folder
            for event in self._inotify.read(timeout=0):
                if event.mask & flags.Q_OVERFLOW:
                    self._arrived.clear()
                    continue
                path = os.path.join(self._folders[event.wd], event.name)
                self._arrived.pop(path, None)
                if event.mask & flags.MOVED_TO:
                    self._arrived |= states_of([path])
            # Without the time of the last change of status, which a `chmod` moves.
            whole = {state[:-1] for state in self._arrived.values() if state}
        return {path for path, state in states.items() if state and state[:-1] in whole}

    def close(self) -> None:
        if self._inotify is not None:
            self._inotify.close()
