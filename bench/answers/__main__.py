"""Runs `verify` on each labelled answer, and counts wrong `valid`s and recall."""

import json
import sys
from collections import Counter

import click

from asp_policy import PolicyError, verify
from asp_policy._cli.models import model_options
from asp_policy._llm.errors import ReplyError
from bench.answers.dataset import items, policy


def measure(chosen, client, readings):
    policies = {name: policy(name) for name in {item.policy for item in chosen}}

    def run(item):
        try:
            result = verify(
                policies[item.policy],
                item.question,
                item.answer,
                item.trusted,
                client=client,
                readings=readings,
            )
            verdict, reason = result.verdict.value, result.reason
        except ReplyError as problem:  # any other failure, such as a missing key, would spoil every row
            verdict, reason = "error", problem.diagnostics[0].message
        click.echo(f"{item.id}: {verdict}", err=True)
        return {"id": item.id, "kind": item.kind, "label": item.label, "verdict": verdict, "reason": reason}

    rows = client._map(run, chosen)
    right = [row for row in rows if row["label"] == "valid"]
    wrong = [row for row in rows if row["label"] != "valid"]
    return {
        "model": client.model,
        "readings": readings,
        "wrong_valids": sum(row["verdict"] == "valid" for row in wrong),
        "not_valid": len(wrong),
        "recalled": sum(row["verdict"] == "valid" for row in right),
        "valid": len(right),
        "usage": client.usage.to_dict(),
        "rows": rows,
        "format": 1,
    }


def text(report, usage):
    rows = report["rows"]
    table = Counter((row["label"], row["verdict"]) for row in rows)
    missed = (row for row in rows if (row["label"] == "valid") != (row["verdict"] == "valid"))
    return "\n".join(
        [
            f"{report['model']}, {report['readings']} readings, {len(rows)} model-labelled answers: {usage}",
            f"wrong valids: {report['wrong_valids']} of {report['not_valid']} answers that are not valid",
            f"recall: {report['recalled']} of {report['valid']} valid answers",
            "",
            *(
                f"{count:4}  labelled {label}, judged {verdict}"
                for (label, verdict), count in sorted(table.items())
            ),
            "",
            *(
                f"{row['id']} ({row['kind']}): {row['verdict']}: {row['reason'] or 'see its label'}"
                for row in missed
            ),
        ]
    )


@click.command()
@click.option(
    "--only", metavar="PREFIX", default="", help="Only the answers whose ids start so, as `travel-2`."
)
@click.option("--readings", metavar="N", default=3, show_default=True)
@click.option("--json", "as_json", is_flag=True, help="Print every row, as JSON.")
@model_options
def main(only, readings, as_json, model):
    """Measure wrong `valid`s and recall. Exits 1 if there is a wrong `valid`, and 2 on an error."""
    chosen = [item for item in items() if item.id.startswith(only)]
    if not chosen:
        raise click.UsageError(f"no answer's id starts with `{only}`")
    try:
        client = model.client()
        report = measure(chosen, client, readings)
    except PolicyError as problem:
        click.echo(str(problem), err=True)
        sys.exit(2)
    click.echo(json.dumps(report, indent=2) if as_json else text(report, client.usage))
    sys.exit(int(report["wrong_valids"] > 0))


if __name__ == "__main__":
    main()
