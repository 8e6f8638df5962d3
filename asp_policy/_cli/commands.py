"""The group of commands. Each is imported only when it is run, so that none slows the start of another."""

from __future__ import annotations

import atexit
import gc
from importlib import import_module
from keyword import iskeyword

import click

from asp_policy._base.errors import nearest

_MODULES = {
    **dict.fromkeys(["check", "decide"], "judging"),
    **dict.fromkeys(["solve", "configure", "plan", "suggest"], "searching"),
    **dict.fromkeys(["test"], "testing"),
    **dict.fromkeys(["lint", "diff", "profile"], "analysing"),
    **dict.fromkeys(["translate"], "translating"),
    **dict.fromkeys(["review", "amend", "signoff"], "reviewing"),
    **dict.fromkeys(["verify", "answer"], "verifying"),
    **dict.fromkeys(["import"], "importing"),
    **dict.fromkeys(["interview", "replay"], "interviewing"),
    **dict.fromkeys(["graph", "convert"], "drawing"),
    **dict.fromkeys(["follows"], "following"),
    **dict.fromkeys(["batch"], "batching"),
    **dict.fromkeys(["serve"], "serving"),
    **dict.fromkeys(["mcp"], "mcp_serving"),
    **dict.fromkeys(["log"], "logs"),
    **dict.fromkeys(["init", "completion"], "starting"),
}
_SECTIONS = {
    "Start": ["init", "completion"],
    "Judge cases": ["check", "decide", "interview", "replay", "batch"],
    "Find cases": ["solve", "configure", "plan", "suggest"],
    "Judge prose": ["verify", "answer", "follows"],
    "Make a policy": ["translate", "import", "convert", "review", "amend", "signoff"],
    "Examine a policy": ["test", "lint", "diff", "graph", "profile"],
    "Run in production": ["serve", "mcp", "log"],
}


class _Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name not in _MODULES:
            return None
        module = import_module(f"asp_policy._cli.{_MODULES[name]}")
        command: click.Command = getattr(module, f"{name}_" if iskeyword(name) else name)
        if context.resilient_parsing:
            import_module("asp_policy._cli.completing").add_completions(command)
        return command

    def resolve_command(
        self, context: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if (
            args[0] not in _MODULES
            and not context.resilient_parsing
            and (advice := nearest(args[0], _MODULES))
        ):
            context.fail(f"No such command {args[0]!r}; {advice}")
        return super().resolve_command(context, args)

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            commands = [(name, self.get_command(context, name)) for name in names]
            with formatter.section(title):
                formatter.write_dl([(f"{name:10}", c.get_short_help_str(200)) for name, c in commands if c])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="asppolicy", message="asppolicy %(version)s")
def main() -> None:
    """Judge cases against a policy that is written as a clingo program or in srg-lang.

    \b
    Exit status: 0 yes, 1 no, 2 error, 3 needs facts, 4 inconsistent, 5 undecided.
    """
    # What exists now lives until the process ends, so no collection need look at it, least of all the last.
    gc.freeze()
    atexit.register(gc.freeze)
