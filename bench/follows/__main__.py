import json

import click

from asp_policy import PolicyError
from asp_policy._cli.models import model_options
from bench.follows.generator import generate
from bench.follows.scoring import report, score


@click.command()
@click.option("--items", "count", default=800, show_default=True, type=click.IntRange(min=1))
@click.option("--seed", default=0, show_default=True)
@click.option(
    "--output", type=click.File("w", encoding="utf-8"), help="Write the items there, as JSON lines."
)
@model_options
def main(count, seed, output, model):
    """Generate the benchmark and score `follows` on it. With a model, score two kinds of judge beside it."""
    items = generate(count, seed)
    if output:
        output.writelines(json.dumps(item, ensure_ascii=False) + "\n" for item in items)
    click.echo(f"{len(items)} items, of which {sum(item['passes'] for item in items)} pass.\n")
    try:
        client = model.client() if model.configured else None
        click.echo(report(score(items, client)))
    except PolicyError as problem:
        raise SystemExit(str(problem)) from None
    click.echo(
        f"\n{client.model}: {client.usage}" if client else "\nNo model is configured, so no judge was asked."
    )


if __name__ == "__main__":
    main()
