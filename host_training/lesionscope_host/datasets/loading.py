"""From the paths that a user gives to photos that are fit to train on, with an account of the rest."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lesionscope.errors import PhotoError
from lesionscope.imaging.photo import read_photo
from lesionscope.sites import site_named
from lesionscope_host.datasets.discovery import read_listings, why_empty
from lesionscope_host.datasets.duplicates import duplicate_families, join_groups
from lesionscope_host.datasets.listing import Listing, Problem, Problems
from lesionscope_host.datasets.parallel import map_photos
from lesionscope_host.datasets.pixels import check_mask
from lesionscope_host.datasets.samples import DataError, Sample
from lesionscope_host.datasets.signatures import signature_of
from lesionscope_host.datasets.splits import settle_splits, with_val_split
from lesionscope_host.datasets.summary import write_summary
from lesionscope_host.datasets.taxonomy import KNOWN_REFERRALS, NO_CLASS, check_labels, label_named

_EXAMPLES = 10


@dataclass(frozen=True)
class Loaded:
    samples: list[Sample]
    refer: frozenset[str]  # every label that needs referral, whether or not the photos have it
    listings: list[Listing]
    problems: Problems
    without_splits: frozenset[str]  # the data sets whose splits were all drawn here

    @property
    def left_out(self) -> dict[Problem, list[str]]:
        """The files that could not be used at all."""
        unusable = (Problem.MISSING, Problem.UNREADABLE, Problem.UNLABELLED)
        return {problem: self.problems[problem] for problem in unusable if self.problems[problem]}

    @property
    def summary(self) -> str:
        return self.describe()

    def describe(self, examples: int | None = _EXAMPLES, for_training: bool = True) -> str:
        """`examples` is how many files to name for each kind of problem; None names them all."""
        return write_summary(self.samples, self.refer, self.listings, self.problems, examples, for_training)


def load(
    paths: Iterable[Path], site: str, refer: Collection[str] = (), no_refer: Collection[str] = ()
) -> Loaded:
    """Every photo is opened once and none is kept. docs/data.md describes the layouts and the rules."""
    site_named(site)
    referred, cleared = ({label_named(name) for name in names} for names in (refer, no_refer))
    if both := sorted(cleared & (referred | KNOWN_REFERRALS)):
        raise DataError(f"{both[0]} needs referral, so it cannot be named with --no-refer")
    problems: Problems = defaultdict(list)
    listings = read_listings(paths, site, problems)
    samples = _gather(listings, problems)
    check_labels(samples, referred | cleared, site)
    # A user's own class may bear a name that otherwise means "no diagnosis".
    spare_names = {name: f"{name}_diagnosis" for name in NO_CLASS}
    renamed = {name: spare for name, spare in spare_names.items() if {name, spare} & (referred | cleared)}
    samples = [replace(s, label=renamed[s.label]) if s.label in renamed else s for s in samples]
    without_splits = {sample.dataset for sample in samples} - {s.dataset for s in samples if s.split}
    samples = _split(_readable(samples, problems), listings, problems)
    all_referred = KNOWN_REFERRALS | {renamed.get(name, name) for name in referred}
    listings = [Listing(listing.name, listing.folder, listing.layout) for listing in listings]
    return Loaded(samples, all_referred, listings, problems, frozenset(without_splits))


def _gather(listings: Sequence[Listing], problems: Problems) -> list[Sample]:
    if not any(listing.samples for listing in listings):
        raise DataError(why_empty(listings[0]) if listings else "no data was given")
    for listing in listings:
        for problem, notes in listing.problems.items():
            problems[problem] += notes
        problems[Problem.UNLABELLED] += map(listing.shown, sorted(listing.unlabelled))
    return [sample for listing in listings for sample in listing.samples.values()]


def _readable(samples: Sequence[Sample], problems: Problems) -> list[Sample]:
    readable = []
    for sample, fault in map_photos(_examine, samples, "reading"):
        if fault:
            problems[Problem.BAD_MASK if sample else Problem.UNREADABLE].append(fault)
        if sample:
            readable.append(sample)
    if not readable:
        raise DataError(f"no photo could be read; {problems[Problem.UNREADABLE][0]}")
    return readable


def _examine(sample: Sample) -> tuple[Sample | None, str]:
    try:
        photo = read_photo(sample.image)
        sample = replace(sample, signature=signature_of(photo))
        check_mask(sample, photo.size)
    except PhotoError as error:
        return None, str(error)
    except DataError as error:
        return replace(sample, mask=None), str(error)
    return sample, ""


def _split(samples: Sequence[Sample], listings: Sequence[Listing], problems: Problems) -> list[Sample]:
    by_name = {listing.name: listing for listing in listings}

    def shown(sample: Sample) -> str:
        return by_name[sample.dataset].shown(sample.image)

    families = duplicate_families(samples)
    for family in families:
        if len({sample.label for sample in family}) > 1:
            problems[Problem.CONFLICT].append(" = ".join(f"{shown(s)} ({s.label})" for s in family))
        else:
            problems[Problem.DUPLICATE].append(" = ".join(map(shown, family)))
    settled = settle_splits(with_val_split(join_groups(samples, families)))
    kept = {sample.image for sample in settled}
    problems[Problem.CROSSES_SPLITS] += (f"{shown(s)} ({s.split})" for s in samples if s.image not in kept)
    return settled
