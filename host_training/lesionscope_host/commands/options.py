"""Arguments and output that several host commands share."""

from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path

import click

from lesionscope.commands.program import printable
from lesionscope.models.bundle import Bundle
from lesionscope_host.evaluation.metrics import Figures
from lesionscope_host.evaluation.wording import interval, title

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_COLUMNS = {
    "image": "The table's column that names each photo.",
    "label": "The table's column of diagnoses.",
    "group": "The table's column that names the person, or 'none'.",
    "split": "The table's column of train, val and test, or 'none'.",
}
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


def data_argument(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command DATA and the options that name a table's columns, as `data` and `columns`."""

    @wraps(command)
    def with_columns(**arguments: object) -> None:
        named = {role: arguments.pop(f"{role}_column") for role in _COLUMNS}
        command(columns={role: name for role, name in named.items() if name is not None}, **arguments)

    for role, words in reversed(_COLUMNS.items()):
        click.option(f"--{role}-column", metavar="NAME", help=words)(with_columns)
    paths = click.Path(exists=True, path_type=Path)
    return click.argument("data", nargs=-1, required=True, type=paths)(with_columns)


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
