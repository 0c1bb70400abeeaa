"""Arguments and output that several host commands share."""

from collections.abc import Mapping
from pathlib import Path

import click

from lesionscope.commands.program import printable
from lesionscope.models.bundle import Bundle
from lesionscope_host.evaluation.metrics import Figures
from lesionscope_host.evaluation.wording import interval, title

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
data_argument = click.argument("data", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
refer_option = click.option(
    "--refer", multiple=True, metavar="NAME", help="A label of your own that needs referral. Repeatable."
)
no_refer_option = click.option(
    "--no-refer", multiple=True, metavar="NAME", help="A label of your own that needs none. Repeatable."
)
folds_option = click.option(
    "--folds",
    type=click.IntRange(1, 10),
    default=4,
    show_default=True,
    help="Folds for setting the threshold when the val split is small. 1 uses val alone.",
)


def print_figures(sections: Mapping[str, Figures]) -> None:
    for section, figures in sections.items():
        click.echo(f"\n{printable(section)}")
        for name, figure in figures.items():
            click.echo(f"  {title(name):<26}{figure['value']:.3f}  {interval(figure)}  n={figure['n']}")


def print_trained(bundle: Bundle) -> None:
    classifier = bundle.manifest.classifier
    rule = f"a risk of {classifier.threshold:.3f}"
    if classifier.melanoma_threshold is not None:
        rule += f" or a melanoma probability of {classifier.melanoma_threshold:.3f}"
    click.echo(f"\nWrote {bundle.version}, which refers at {rule}. On the test split:")
    print_figures(bundle.manifest.card["test_results"])
