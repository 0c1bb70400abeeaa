"""lesionscope-host evaluate"""

import json
from pathlib import Path
from typing import Any

import click

from lesionscope import Screener
from lesionscope.commands.program import printable
from lesionscope.models.bundle import read_bundle
from lesionscope.sites import SITES
from lesionscope_host.commands.options import data_argument, no_refer_option, print_figures, refer_option
from lesionscope_host.datasets.loading import load
from lesionscope_host.datasets.samples import SPLITS
from lesionscope_host.datasets.tables import number_in
from lesionscope_host.datasets.taxonomy import KNOWN_REFERRALS, label_named
from lesionscope_host.evaluation.study import run_study
from lesionscope_host.evaluation.verdicts import Verdict, find_verdict, record_verdict, verdicts_path
from lesionscope_host.evaluation.wording import interval, title
from lesionscope_host.recipes import RECIPES


def _read_prevalence(typed: str) -> float:
    share = (number_in(typed.removesuffix("%")) or 0) / (100 if typed.endswith("%") else 1)
    if not 0 < share < 1:
        raise ValueError(f"{typed} is not a share such as 0.05 or 5%")
    return share


@click.command()
@click.argument("bundle")
@data_argument
@click.option(
    "--against", metavar="BUNDLE", help="Compare with this bundle, and keep the verdict for deploy."
)
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Write this page, which holds photos, and FILE.json.",
)
@click.option("--site", type=click.Choice(SITES, case_sensitive=False), help="Needed with a recipe's name.")
@click.option(
    "--split",
    type=click.Choice(["auto", *SPLITS, "all"], case_sensitive=False),
    default="auto",
    show_default=True,
    help="auto is the test split, or all of a data set that names no splits and was not trained on.",
)
@click.option(
    "--prevalence",
    type=_read_prevalence,
    metavar="SHARE",
    default="5%",
    show_default=True,
    help="How many of those screened need referral; for PPV and NPV.",
)
@click.option(
    "--all-diagnosed",
    is_flag=True,
    help="For a kiosk's records: those whom it cleared were diagnosed as often as those whom it referred.",
)
@refer_option
@no_refer_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
def evaluate(
    bundle: str,
    data: tuple[Path, ...],
    columns: dict[str, str],
    against: str | None,
    report: Path | None,
    site: str | None,
    split: str,
    prevalence: float,
    all_diagnosed: bool,
    refer: tuple[str, ...],
    no_refer: tuple[str, ...],
    as_json: bool,
) -> None:
    """Measure BUNDLE, a file or a shipped recipe's name, on DATA through the device pipeline."""
    if report:
        if report.suffix.casefold() not in (".html", ".htm"):
            raise click.UsageError("the report's name must end in .html")
        report.parent.mkdir(parents=True, exist_ok=True)
    site = site or _site_of(bundle, against)
    new = Screener.load(site, model=bundle)
    old = Screener.load(site, model=against) if against else None
    classifiers = [screener.manifest.classifier for screener in (new, old) if screener]
    referred = {name for classifier in classifiers for name in classifier.refer_classes}
    cleared = {name for classifier in classifiers for name in classifier.classes} - referred
    # What the user says of a label overrules what a bundle was told.
    stated = {label_named(name) for name in (*refer, *no_refer)} | KNOWN_REFERRALS
    loaded = load(data, site, {*refer, *(referred - stated)}, {*no_refer, *(cleared - stated)}, columns)
    study = run_study(new, old, loaded, split, prevalence, all_diagnosed)
    if as_json:
        click.echo(json.dumps(study.findings, indent=2))
    else:
        _print_findings(study.findings)
    for warning in study.findings["warnings"]:
        click.echo(f"Warning: {printable(warning)}", err=True)
    if old and bundle not in RECIPES:
        _keep_verdict(Path(bundle), new.model, study.findings["comparison"])
    if report:
        from lesionscope_host.evaluation.report import write_report  # here, since Matplotlib is slow to load

        write_report(study, loaded.describe(for_training=False), report)
        click.echo(
            f"Wrote {report}, which holds patients' photos, and {report.with_suffix('.json')}.", err=True
        )


def _site_of(*bundles: str | None) -> str:
    for bundle in bundles:
        if bundle and bundle not in RECIPES:
            return read_bundle(bundle).manifest.site
    raise click.UsageError(f"{bundles[0]} has a bundle for each site; choose one with --site")


def _print_findings(findings: dict[str, Any]) -> None:
    click.echo("\n".join(findings["in_short"]) + "\n")
    sources = ", ".join(f"{name} ({split})" for name, split in findings["splits"].items())
    click.echo(printable(f"{findings['model']} on {findings['photos']} photos from {sources}."))
    click.echo(
        f"The photo alone, with 95% intervals. PPV and NPV at {100 * findings['prevalence']:g}% prevalence."
    )
    print_figures(findings["results"])
    if len(findings["splits"]) > 1:
        print_figures({"All together": findings["overall"]})
    if comparison := findings["comparison"]:
        click.echo(f"\nAgainst {comparison['against']}: old, new and the difference")
        for name, change in comparison["changes"].items():
            difference = change["difference"]
            click.echo(
                f"  {title(name):<26}{change['old']:.3f}  {change['new']:.3f}  "
                f"{difference['value']:+.3f}  {interval(difference, '+')}  n={difference['n']}"
            )
        click.echo(f"\n{printable(comparison['summary'])}")


def _keep_verdict(bundle: Path, version: str, comparison: dict[str, Any]) -> None:
    verdict = Verdict(version, comparison["against"], comparison["verdict"] == "worse", comparison["summary"])
    if comparison["verdict"] == "undecided":
        record_verdict(bundle, verdict, decided=False)
        click.echo(
            "That is no verdict for deploy. Add labelled photos that neither bundle has seen.", err=True
        )
        return
    record_verdict(bundle, verdict)
    standing = find_verdict(bundle, version, verdict.against_version)
    if standing and standing != verdict:
        click.echo(printable(f"Warning: an earlier verdict still stands. {standing.summary}"), err=True)
    else:
        click.echo(f"Kept the verdict for deploy in {verdicts_path(bundle)}.", err=True)
