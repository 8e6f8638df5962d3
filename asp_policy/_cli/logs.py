"""`log`."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from asp_policy._base.errors import printable
from asp_policy._base.results import FORMAT
from asp_policy._cli.session import ONCE, Session, common_options, giving_up, refuse_given

if TYPE_CHECKING:
    from asp_policy._log.api import Decision, LogReplayResult

_LISTED = 100
_FILTERS = {
    "id": ("ID", "One decision, shown in full."),
    "name": ("NAME", "The policy's name."),
    "digest": ("DIGEST", "The policy's digest, or its start."),
    "source": ("SOURCE", "library, guard or server."),
    "verdict": ("VERDICT", "A verdict, a status, or `error`."),
    "claim": ("EXPR", "The claim, as it was written."),
    "tool": ("NAME", "The guarded tool."),
    "rule": ("NAME", "A rule that the result cites."),
    "since": ("TIME", "From this date or time; UTC unless it says otherwise."),
    "until": ("TIME", "Before this date or time."),
}


@dataclass(frozen=True)
class _Found:
    decisions: list[Decision]
    more: bool
    in_full: bool

    def to_dict(self) -> dict[str, Any]:
        return {
            "decisions": [found.to_dict() for found in self.decisions],
            "more": self.more,
            "format": FORMAT,
        }

    def __str__(self) -> str:
        if self.in_full and self.decisions:
            text = json.dumps(self.decisions[0].to_dict(), indent=2, ensure_ascii=False)
            return "\n".join(map(printable, text.split("\n")))
        lines = [*map(str, self.decisions), *["and earlier ones; --limit 0 lists them all"] * self.more]
        return "\n".join(lines) or "No decision matches."


def _filters(command: Any) -> Any:
    for name, (metavar, text) in reversed(_FILTERS.items()):
        command = click.option(f"--{name}", metavar=metavar, help=text, **ONCE)(command)
    return command


@click.command()
@click.argument("path", metavar="LOG")
@_filters
@click.option("--fact", "facts", metavar="NAME=VALUE", multiple=True, help="A fact that it had.")
@click.option(
    "--limit",
    metavar="N",
    type=click.IntRange(0),
    help=f"How many decisions; 0 is all.  [default: {_LISTED}]",
)
@click.option("--replay", metavar="POLICY", help="Ask this policy again, and list what changes.", **ONCE)
@common_options
def log(path: str, facts: tuple[str, ...], limit: int | None, replay: str | None, **options: Any) -> None:
    """Search a decision log, or replay it against a policy."""
    from asp_policy._log.api import DecisionLog

    where: dict[str, Any] = {name: options.pop(name) for name in _FILTERS}
    if any("=" not in fact for fact in facts):
        raise click.BadParameter("write it as NAME=VALUE", param_hint="--fact")
    where["facts"] = dict(fact.split("=", 1) for fact in facts)
    if len(where["facts"]) < len(facts):
        raise click.BadParameter("each name can be given only once", param_hint="--fact")
    if replay is None:
        refuse_given(["timeout", "memory", "require_signoff", "no_compile"], "--replay")
    if replay is not None and limit is not None:
        raise click.UsageError(
            "--replay takes every decision that matches; narrow it with --since, not --limit"
        )
    most = _LISTED if limit is None else limit
    session = Session(**options)

    def query() -> _Found | LogReplayResult:
        if replay is not None:
            return DecisionLog(path).replay(session.load(replay), timeout=session.budget.seconds, **where)
        found = DecisionLog(path).search(limit=most and most + 1, **where)
        return _Found(found[: most or None], 0 < most < len(found), where["id"] is not None)

    def outcome(result: _Found | LogReplayResult) -> str:
        if isinstance(result, _Found):
            return "valid" if result.decisions else "invalid"
        return "invalid" if result.changed else "undecided" if result.unsure else "valid"

    session.run(query, giving_up("the policy could not be loaded"), outcome)
