"""Tells that files have changed, and which of them were put in place whole."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

if sys.platform == "linux":
    from inotify_simple import INotify, flags

Stamps = dict[str, tuple[int, ...] | None]


def stamps_of(paths: Iterable[str]) -> Stamps:
    """Polled, since no notification follows a swapped link or a network drive on every system."""
    stamps: Stamps = {}
    for path in paths:
        try:
            status = os.stat(path)
        except (OSError, ValueError):
            stamps[path] = None
        else:
            stamps[path] = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return stamps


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
        self._arrived: Stamps = {}
        self._inotify = INotify() if sys.platform == "linux" else None

    def among(self, stamps: Stamps) -> set[str]:
        """Those of these files that came by a rename. Their folders are watched from now on."""
        if self._inotify is None:
            return set()
        changes = flags.MOVED_TO | flags.MOVED_FROM | flags.MODIFY | flags.DELETE
        with self._lock:
            for path in stamps:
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
                    self._arrived |= stamps_of([path])
            # Without the time of the last change of status, which a `chmod` moves.
            whole = {stamp[:-1] for stamp in self._arrived.values() if stamp}
        return {path for path, stamp in stamps.items() if stamp and stamp[:-1] in whole}

    def close(self) -> None:
        if self._inotify is not None:
            self._inotify.close()
