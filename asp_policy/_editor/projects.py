"""Finds the policies that a file is part of: an included file does not say who includes it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._base.files import read_file
from asp_policy._base.limits import MAX_POLICY_BYTES, Budget
from asp_policy._syntax.includes import Survey, survey
from asp_policy._syntax.source import Source


def files_under(folder: str, suffix: str) -> Iterator[str]:
    """Hidden files and folders are passed over."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "node_modules")
        yield from (os.path.join(parent, n) for n in sorted(files) if n.endswith(suffix) and n[0] != ".")


def files_near(file: str, suffix: str, *, is_library: bool) -> list[str]:
    """Those beside a file or above it, from where it can be included.

    A library is reached by an include path, and so from anywhere in its repository (without one, the present
    folder).
    """
    found: list[str] = []
    root = os.getcwd() if Path(file).is_relative_to(os.getcwd()) else None
    for folder in Path(file).parents:
        with suppress(OSError):
            found += (str(folder / name) for name in sorted(os.listdir(folder)) if name.endswith(suffix))
        if os.path.exists(folder / ".git"):
            root = str(folder)
            break
    if is_library and root:
        found += files_under(root, suffix)
    return [*dict.fromkeys(filter(os.path.isfile, found))]


def surveyed(main: str, budget: Budget, include_path: Sequence[str], unsaved: Mapping[str, str]) -> Survey:
    """A policy's files by their real paths, in the order of reading, as far as they can be read."""
    try:
        text = unsaved[main] if main in unsaved else read_file(main, MAX_POLICY_BYTES, budget)
    except LimitError:
        raise
    except PolicyError:
        return Survey({}, [], False)
    found = survey(Source(main, text), budget, include_path, unsaved)
    return found._replace(texts={os.path.realpath(file): text for file, text in found.texts.items()})


def policies_with(
    file: str, budget: Budget, include_path: Sequence[str], unsaved: Mapping[str, str]
) -> list[str]:
    """The main files of the policies that include a file, or else that file. All paths are real ones."""
    near = files_near(file, ".lp", is_library=bool(include_path))
    others = sorted({*map(os.path.realpath, near), *unsaved} - {file})
    parts = {main: surveyed(main, budget, include_path, unsaved).texts for main in others}
    mains = [main for main in others if file in parts[main]]
    for main in mains.copy():
        if any(main in parts[other] for other in mains if other != main):
            mains.remove(main)
    return mains or [file]
