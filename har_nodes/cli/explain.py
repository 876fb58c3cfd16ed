"""`har explain`: what a model has learned."""

from pathlib import Path

import click

from har_nodes.cli import options
from har_nodes.errors import HarError


@click.command()
@click.argument("path", metavar="[MODEL]", type=options.PATH, required=False)
@click.option("--report", type=options.PATH, help="Also write one HTML page with charts and skeletons.")
@options.model
def command(path: Path | None, report: Path | None, model: Path | None) -> None:
    """Show what matters to each activity, what each object says, and which joints count.

    Example: har explain kitchen.npz --report kitchen.html
    """
    from har_nodes.classifier.model import Model, default_model_path
    from har_nodes.views.explain_text import explanation

    if path and model:
        raise HarError("name the model once: as MODEL or with --model")
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise HarError(f"{report}: a report is a web page, so its name must end in .html")
    path = path or model or default_model_path()
    loaded = Model.load(path)
    if report:
        from har_nodes.views.reports.explain import write_explanation

        write_explanation(report, f"What {path.name} has learned", loaded)
        click.echo(f"Wrote {report}", err=True)
    click.echo(explanation(loaded))
