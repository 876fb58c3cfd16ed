"""har eval"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from har_nodes import storage
from har_nodes.cli import options, training_options
from har_nodes.cli.outputs import OUTPUT, check_outputs
from har_nodes.errors import HarError
from har_nodes.extras import require_plots

if TYPE_CHECKING:
    from har_nodes.training.scores import Scores

_CLASSIFIER_SETS = ("cad60-six", "cad60", "msr", "cad120")
_CLASSIFIER_OPTIONS = ("report", "features", "lambda1", "lambda2", "solver", "tables", "decisions")
# The options that apply to each benchmark, and under None to a user's own folders.
_APPLICABLE: dict[str | None, tuple[str, ...]] = {
    None: ("model", "weights", "report"),
    **dict.fromkeys(_CLASSIFIER_SETS, _CLASSIFIER_OPTIONS),
    "breakfast": ("recipes",),
    "object-views": ("weights",),
    "groceries": ("recipes", "weights"),
    "starter": ("weights", "tables"),
    "video": ("model", "weights"),
    "teaching": ("model", "weights"),
}


class _Result(NamedTuple):
    text: str
    facts: dict[str, Any]
    scores: "Scores | None" = None


@click.command()
@click.argument("data", type=options.PATH)
@click.option(
    "--benchmark",
    type=click.Choice(list(filter(None, _APPLICABLE)), case_sensitive=False),
    help="Read DATA as this public set, and follow its protocol.",
)
@click.option("--json", "json_path", type=OUTPUT, help="Write the scores and each clip's answer as JSON.")
@click.option("--report", type=OUTPUT, help="Write the scores and confusion matrices as an HTML page.")
@click.option("--tables", is_flag=True, help="Add comparisons: of norms, λ, cues and baselines.")
@click.option("--decisions", is_flag=True, help="Add unknown activities, calibration, flicker and 5 Hz.")
@training_options.features
@training_options.lambda1
@training_options.lambda2
@training_options.solver
@options.model
@options.recipes
@options.weights
def command(data: Path, benchmark: str | None, json_path: Path | None, **given: Any) -> None:
    """Score a model on DATA, laid out as for `har train`, or train and score on a public benchmark.

    Example: har eval my_test_clips --model my_model.npz --report scores.html

    Example: har eval --benchmark cad120 $HAR_DATA/cad120 --tables
    """
    given = {name: value for name, value in given.items() if value is not None and value is not False}
    if stray := [f"--{name}" for name in given if name not in _APPLICABLE[benchmark]]:
        use = f"with --benchmark {benchmark}" if benchmark else "without --benchmark"
        raise HarError(f"{', '.join(stray)} cannot be used {use}")
    report = given.pop("report", None)
    check_outputs({"--json": json_path, "--report": report}, [data, given.get("model"), given.get("recipes")])
    if report:
        require_plots()
    if benchmark is None:
        result = _folders(data, **given)
    elif benchmark in _CLASSIFIER_SETS:
        result = _classifier_set(benchmark, data, **given)
    else:
        result = _other_set(benchmark, data, **given)
    click.echo(result.text)
    if json_path:
        with storage.replacing(json_path) as scratch:
            scratch.write_text(json.dumps(result.facts, indent=1) + "\n", encoding="utf-8")
    if report and (scores := result.scores):
        from har_nodes.views.reports.scores import write_scores_report

        facts = {f"{unit} right": f"{share:.1%}" for unit, share in scores.summary.items()}
        title = f"Scores on {benchmark or data.resolve().name}"
        write_scores_report(report, title, facts, {"Frames": scores.frames, "Clips": scores.clips})


def _folders(data: Path, model: Path | None = None, weights: Path | None = None) -> _Result:
    from har_nodes.classifier.head import BACKGROUND
    from har_nodes.classifier.model import Model
    from har_nodes.training.folders import read_folders
    from har_nodes.training.scoring import score_clips

    loaded = Model.load(model)
    clips = read_folders(data, weights)
    if untaught := sorted({clip.label for clip in clips} - {BACKGROUND, *loaded.labels}):
        click.echo(f"Counted as wrong, since the model has no such label: {', '.join(untaught)}", err=True)
    scores, reported = score_clips(loaded, clips)
    text = f"{scores.tables().markdown()}\n\n{reported.markdown()}"
    return _Result(text, scores.to_json() | {"tables": reported.to_json()}, scores)


def _classifier_set(
    name: str, folder: Path, tables: bool = False, decisions: bool = False, **given: Any
) -> _Result:
    from har_nodes.research.benchmarks.classifier import Benchmark, read_benchmark
    from har_nodes.research.benchmarks.decision_tables import decision_figures
    from har_nodes.research.benchmarks.paper_tables import baselines, paper_tables
    from har_nodes.training.fit import Options

    choices = Options(**given)
    if tables:
        baselines()
    benchmark = Benchmark(*read_benchmark(name, folder), choices)
    scores = benchmark.scores()
    texts, facts = [scores.tables().markdown()], scores.to_json()
    if tables:
        comparisons = paper_tables(benchmark)
        texts.append(comparisons.markdown())
        facts["tables"] = comparisons.to_json()
    if decisions:
        facts["decisions"] = decision_figures(benchmark)
        texts += (
            "### Decisions",
            "\n".join(f"- {key}: {value:.3f}" for key, value in facts["decisions"].items()),
        )
    return _Result("\n\n".join(texts), facts, scores)


def _other_set(
    name: str,
    folder: Path,
    model: Path | None = None,
    weights: Path | None = None,
    recipes: Path | None = None,
    **switches: bool,
) -> _Result:
    if name == "breakfast":
        from har_nodes.research.benchmarks.breakfast import benchmark_breakfast

        tables, facts = benchmark_breakfast(folder, recipes)
        return _Result(tables.markdown(), facts | {"tables": tables.to_json()})
    if name == "object-views":
        from har_nodes.research.benchmarks.gallery_tables import evaluate_object_views

        tables, facts = evaluate_object_views(folder, weights)
        return _Result(tables.markdown(), facts | {"tables": tables.to_json()})
    if name == "groceries":
        from har_nodes.research.benchmarks.groceries import benchmark_groceries

        tables, facts = benchmark_groceries(folder, recipes, weights)
        return _Result(tables.markdown(), facts | {"tables": tables.to_json()})
    from har_nodes.classifier.model import Model

    if name == "starter":
        from har_nodes.research.starter.scores import benchmark_starter

        tables = benchmark_starter(folder, weights, ablations=switches.get("tables", False))
    elif name == "video":
        from har_nodes.research.benchmarks.video import benchmark_video

        tables = benchmark_video(folder, Model.load(model), weights)
    else:
        from har_nodes.research.benchmarks.teaching import benchmark_teaching

        tables = benchmark_teaching(folder, Model.load(model), weights)
    return _Result(tables.markdown(), tables.to_json())
