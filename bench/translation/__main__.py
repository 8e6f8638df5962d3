import tempfile
from pathlib import Path

import click

from bench.airline.replaying import DATA
from bench.relay import relay_options
from bench.translation import airline, baggage, planted, revising, scaling
from bench.translation.session import HERE, Session

PUBLIC = {"airline": airline, "baggage": baggage}
OWN = {"planted": planted, "revising": revising}
FOLDER = click.Path(path_type=Path, file_okay=False)


@click.command()
@click.argument("study", type=click.Choice([*PUBLIC, *OWN, "scaling"]))
@click.option("--data", default=DATA.parent, type=FOLDER, help="Holds tau-bench/ and rulearena/.")
@click.option(
    "--recordings", type=FOLDER, help="Of the replies. Those that quote the data are not in the project."
)
@click.option("--output", type=FOLDER, help="Keep the translations here, in place of the study's last.")
@click.option(
    "--sections", "sizes", type=int, multiple=True, default=[10], help="For `scaling`: the smaller size."
)
@relay_options
def main(study, data, recordings, output, sizes, pending, stages):
    """Measure `translate` on recorded, model-written replies; or, for `scaling`, with a stand-in."""
    if study == "scaling":
        return click.echo("\n".join(scaling.report(sizes)))
    if study in PUBLIC and not (recordings and (data / PUBLIC[study].NEEDS).is_file()):
        return click.echo(
            "Skipped: this needs --data and --recordings, neither of which is part of the project."
        )
    with tempfile.TemporaryDirectory() as scratch:
        name = study if study in PUBLIC else "hire"
        session = Session(name, recordings or HERE / "recordings", pending, output or scratch)
        for line in PUBLIC[study].report(session, data) if study in PUBLIC else OWN[study].report(session):
            click.echo(line)
    if pending or session.is_waiting:
        click.echo(session.relay.write_pending(stages))


if __name__ == "__main__":
    main()
