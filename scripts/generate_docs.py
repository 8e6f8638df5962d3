"""Writes the command reference and the README's picture. A test fails while either is stale."""

import inspect
import re
from pathlib import Path

import click

from asp_policy import Policy, graph
from asp_policy._cli import main

ROOT = Path(__file__).resolve().parent.parent

# Options that several commands take alike are listed once, as `check` or `verify` has them.
SHARED = {
    "Case options": ("check", "--facts --set --given"),
    "Policy options": ("check", "--include-path --const --data"),
    "Common options": ("check", "--timeout --memory --require-signoff --no-compile --json"),
    "Model options": (
        "verify",
        "--model --api --base-url --recording --replay --token-budget --concurrency --model-timeout"
        " --max-tokens",
    ),
}

INTRODUCTION = """\
<!-- Written by scripts/generate_docs.py. Edit that or the commands' help, not this file. -->
# Commands

`asppolicy` and `python -m asp_policy` are the same command, and take `--help` and `--version`.
The [index](../README.md) leads to the details of each command.

The exit status is 0 for yes, 1 for no, 2 for an error, 3 if facts or answers are needed, 4 for `inconsistent`
and 5 for `undecided`. Errors, warnings and progress go to standard error, as text. Programs should read
`--json`, since the text shortens long lists. Where a command waits for a model or a person, or goes through
many cases, its limits hold for each step.

`batch`, `graph`, `review` and `test --junit` replace their output file. `init`, `import`, `convert`,
`test --generate` and `follows --save` never overwrite one."""


def describe(option, context):
    names, text = option.get_help_record(context)
    notes = re.search(r"  \[(.*)\]$", text)
    # Of click's notes, a reader needs the default and `required`, but not ranges such as `x>=1`.
    kept = [note for note in re.split(r"; |\]  \[", notes[1]) if not re.search("[<>]", note)] if notes else []
    # An option that may be given only once is also `multiple`, so that its callback can refuse a second.
    if option.multiple and not option.callback:
        kept.append("repeatable")
    text = text.partition("  [")[0]
    return f"- `{names}`: {text}" + (f" ({'; '.join(kept)})" if kept else "")


def options_of(context):
    """Each option's line in the reference, by its long name."""
    return {
        max(option.opts, key=len): describe(option, context)
        for option in context.command.params
        if isinstance(option, click.Option) and not option.hidden
    }


def help_of(command):
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        # click marks a paragraph that must keep its lines with a backspace.
        yield f"```text{paragraph[1:]}\n```" if paragraph.startswith("\b") else paragraph


def section(context, groups):
    usage = " ".join([context.info_name, *context.command.collect_usage_pieces(context)[1:]])
    own, shared = options_of(context), []
    for title, group in groups.items():
        taken = [name for name, line in group.items() if own.get(name) == line]
        if len(taken) == len(group):
            shared.append(f"[{title.lower()}](#{title.lower().replace(' ', '-')})")
        else:
            shared += [f"`{name}`" for name in taken]
        own = {name: line for name, line in own.items() if name not in taken}
    yield f"## {context.info_name}"
    yield f"`asppolicy {usage}`"
    yield from help_of(context.command)
    if lines := [*own.values(), *([f"- {', '.join(shared)}"] if shared else [])]:
        yield "\n".join(lines)


def command_reference():
    root = click.Context(main)
    contexts = {
        name: click.Context(main.get_command(root, name), root, name) for name in main.list_commands(root)
    }
    groups = {
        title: {flag: options_of(contexts[name])[flag] for flag in flags.split()}
        for title, (name, flags) in SHARED.items()
    }
    blocks = [INTRODUCTION]
    for title, group in groups.items():
        blocks += [f"## {title}", "\n".join(group.values())]
    for context in contexts.values():
        blocks += section(context, groups)
    return "\n\n".join(blocks) + "\n"


def readme_picture():
    text = re.search(r"```prolog\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1]
    return graph(Policy.parse(text), "svg")


FILES = {"docs/reference/commands.md": command_reference, "docs/returns.svg": readme_picture}

if __name__ == "__main__":
    for path, make in FILES.items():
        (ROOT / path).write_text(make(), "utf-8")
