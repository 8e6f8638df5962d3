"""Tells that files have changed, and that one is still being written."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Iterable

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


def being_written(path: str) -> bool:
    """Whether some process has the file open for writing. Only Linux tells, and only the file's owner."""
    if sys.platform != "linux":
        return False
    import fcntl

    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except (OSError, ValueError):
        return False
    try:
        # A writer that opens the file during the lease raises a signal: let it be one that is ignored.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as problem:
        return isinstance(problem, BlockingIOError) and _is_local(descriptor)
    finally:
        os.close(descriptor)
    return False


def _is_local(descriptor: int) -> bool:
    """A network drive may refuse every lease, whether or not there is a writer."""
    device = os.fstat(descriptor).st_dev
    number = f"{os.major(device)}:{os.minor(device)}"
    try:
        with open("/proc/self/mountinfo", encoding="utf-8", errors="replace") as mounts:
            kinds = [line.partition(" - ")[2] for line in mounts if line.split()[2] == number]
    except OSError:
        return False
    return not any(kind.startswith(("nfs", "cifs", "smb")) for kind in kinds)
