"""`upgrade`: plans every file that must change, and then writes all of them or none."""

from __future__ import annotations

import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from asp_policy._base.errors import LimitError, PolicyError, error, guarded, printable
from asp_policy._base.files import as_path, cannot_write, exists_already, same_file
from asp_policy._base.limits import Budget, budget_for
from asp_policy._base.results import Result
from asp_policy._model.loading import load_model
from asp_policy._model.model import identity
from asp_policy._review.api import refresh_pages
from asp_policy._review.editing import Edits
from asp_policy._signoff import last_signoff
from asp_policy._upgrade.planning import Plan, plan
from asp_policy._upgrade.records import carry_review, carry_signoff, draft_paths
from asp_policy._upgrade.sources import Texts, encoded_like, includers, read_texts


@dataclass(frozen=True, slots=True)
class UpgradeResult(Result):
    """It is always true: an upgrade that fails raises, and writes nothing."""

    policy: dict[str, str | None]  # its name, and its digest afterwards
    changed: bool  # whether the text needed changing
    files: tuple[str, ...] = ()  # those that were written
    notes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return True

    def __str__(self) -> str:
        lines = [f"{'upgraded' if self.changed else 'nothing needs changing'}: {self.policy['name']}"]
        lines += [f"  {line}" for line in (*(f"wrote {file}" for file in self.files), *self.notes)]
        return "\n".join(map(printable, lines))


@guarded
def upgrade(
    policy: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    timeout: float | None = None,
    memory_mb: int | None = None,
) -> UpgradeResult:
    """Rewrites a policy of an earlier release, in place or to the new file `output`, keeping its results.

    If a mend could change a result, the `PolicyError` shows it, and nothing is written.
    """
    path = as_path(policy, "a policy's path")
    with budget_for(timeout, memory_mb) as budget:
        return upgrade_file(path, None if output is None else as_path(output, "the output's path"), budget)


def upgrade_file(path: str, output: str | None, budget: Budget) -> UpgradeResult:
    texts = read_texts(path, budget)
    if path.lower().endswith(".srg"):  # which has no numbers
        model = load_model(path, budget)
        own = Plan(texts, texts, model, model)
    elif output is None or same_file(path, output):
        return _in_place(texts, budget)
    else:
        own = plan(texts, list(texts)[1:] if _is_beside(output, path) else (), budget)
    if output is None or same_file(path, output):
        return UpgradeResult(identity(own.new), changed=False)
    return _to_file(own, output, budget)


def _in_place(texts: Texts, budget: Budget) -> UpgradeResult:
    plans, edits = _plans(texts, budget), Edits(budget)
    own, notes = plans[0], []
    spelt: dict[str, tuple[str, str]] = {}  # one file may go by several paths
    for found in plans:
        for file, text in found.after.items():
            if spelt.setdefault(os.path.realpath(file), (file, text))[1] != text:
                message = f"the policies that include `{file}` need it upgraded in different ways"
                raise error("upgrade", message, advice="give each a copy of its own")
        if found is not own and found.old.file not in texts:
            notes.append(f"{found.old.file} is upgraded too, as it shares a file with this policy")
        if found.warning:
            notes.append(f"{found.old.file}: {found.warning}")
    for found in plans:
        for file, text in found.before.items():
            if edits.original(spelt[os.path.realpath(file)][0]) != text:
                raise error("file", f"`{file}` was changed meanwhile", advice="run the command again")
    for file, text in spelt.values():
        _put(edits, file, text, file)
    for found in plans:
        drafts = _drafts(found.old.file, edits, notes, budget)
        carry_review(found, drafts, edits, budget)
        notes += carry_signoff(found.old, found.new, edits)
    edits.commit()
    files = list(edits.paths)
    for found in plans:
        pages = refresh_pages(found.old.file, budget) if found.after != found.before else {}
        files += [page for page in pages if os.path.exists(page)]
        notes += [change for page, change in pages.items() if not os.path.exists(page)]
    return UpgradeResult(identity(own.new), own.after != own.before, tuple(files), tuple(notes))


def _plans(texts: Texts, budget: Budget) -> list[Plan]:
    """For the policy, and for each other that reads a file which changes.

    Left out, such a policy would load with half of its rules in the old units.
    """
    first = plan(texts, (), budget)
    if first.after == texts:
        return [first]
    family = [texts]
    while others := list(includers([file for member in family for file in member], budget)):
        family += others
    inner = {os.path.realpath(file) for member in family for file in list(member)[1:]}
    roots = [texts, *(member for member in family[1:] if os.path.realpath(next(iter(member))) not in inner)]
    # An included file that is signed off is a policy in its own right.
    signed = {os.path.realpath(file): file for root in roots for file in list(root)[1:] if last_signoff(file)}
    roots += [read_texts(file, budget) for file in signed.values() if not same_file(file, next(iter(texts)))]
    readers = Counter(os.path.realpath(file) for root in roots for file in root)

    def planned(root: Texts) -> Plan:
        return plan(root, [file for file in root if readers[os.path.realpath(file)] > 1], budget)

    plans, waiting = [planned(texts) if len(roots) > 1 else first], roots[1:]
    while True:
        changed = {
            os.path.realpath(f) for found in plans for f, t in found.after.items() if t != found.before[f]
        }
        affected = [root for root in waiting if not changed.isdisjoint(map(os.path.realpath, root))]
        if not affected:
            return plans
        waiting = [root for root in waiting if root not in affected]
        plans += map(planned, affected)


def _drafts(policy: str, edits: Edits, notes: list[str], budget: Budget) -> list[Plan]:
    """Upgrades the drafts of a translation, to which the owner's answers may yet switch."""
    plans = []
    for path in draft_paths(policy, budget):
        try:
            texts = read_texts(path, budget)
            if len(texts) == 1 and not path.lower().endswith(".srg"):
                plans.append(plan(texts, (), budget))
                _put(edits, path, plans[-1].after[path], path)
        except LimitError:
            raise
        except PolicyError as problem:
            notes.append(f"the draft {path} is left as it is: {problem.diagnostics[0].message}")
    return plans


def _to_file(own: Plan, output: str, budget: Budget) -> UpgradeResult:
    """In another folder, the included files are copied along. No file is overwritten."""
    path, edits = own.old.file, Edits(budget)
    if os.path.splitext(output)[1].lower() == ".srg" != os.path.splitext(path)[1].lower():
        raise error("usage", "`upgrade` keeps a policy's language", advice="see `asppolicy convert`")
    targets = {path: output}
    for file in list(own.after)[1:]:
        if not _is_beside(output, path):
            inside = os.path.relpath(os.path.realpath(file), os.path.dirname(os.path.realpath(path)))
            targets[file] = os.path.join(os.path.dirname(output), inside)
        elif own.after[file] != own.before[file]:
            advice = "upgrade in place, or name an output in another folder, to which it is then copied"
            raise error("upgrade", f"the included file `{file}` must change too", advice=advice)
    for file, target in targets.items():
        if os.path.lexists(target) and edits.original(target) != own.after[file]:
            raise exists_already(target)
        _put(edits, target, own.after[file], file)
    made: list[str] = []
    try:
        for target in edits.paths:
            for folder in reversed(Path(target).parents):
                if not folder.exists() and target != output and os.path.isdir(os.path.dirname(output) or "."):
                    folder.mkdir()
                    made.append(str(folder))
        edits.commit()
    except BaseException as problem:
        for name in reversed(made):
            with suppress(OSError):
                os.rmdir(name)
        if isinstance(problem, OSError):
            raise cannot_write(output, problem) from None
        raise
    notes = tuple(filter(None, [own.warning]))
    return UpgradeResult(identity(own.new), own.after != own.before, edits.paths, notes)


def _put(edits: Edits, target: str, text: str, like: str) -> None:
    edits.put(target, text, encoded_like(text, Path(like).read_bytes()))


def _is_beside(output: str, policy: str) -> bool:
    return os.path.dirname(os.path.realpath(output)) == os.path.dirname(os.path.realpath(policy))
