"""From the paths that a user gives to photos that are fit to train on, with an account of the rest."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lesionscope.errors import PhotoError
from lesionscope.imaging.formats import MAX_MEGAPIXELS, format_at
from lesionscope.imaging.photo import read_photo
from lesionscope.sites import site_named
from lesionscope_host.datasets.account import Account, Problem
from lesionscope_host.datasets.columns import MOST_COLUMNS_NAMED, NO_COLUMN, Wanted, squashed
from lesionscope_host.datasets.discovery import find_listings
from lesionscope_host.datasets.duplicates import duplicate_families, join_groups
from lesionscope_host.datasets.listing import Listing
from lesionscope_host.datasets.parallel import map_photos
from lesionscope_host.datasets.pixels import checked_mask
from lesionscope_host.datasets.samples import DataError, Sample
from lesionscope_host.datasets.signatures import signature_of
from lesionscope_host.datasets.splits import settle_splits, with_val_split
from lesionscope_host.datasets.summary import write_summary
from lesionscope_host.datasets.taxonomy import (
    KNOWN_REFERRALS,
    NO_CLASS,
    check_labels,
    known_labels,
    label_named,
)

_EXAMPLES = 10


@dataclass(frozen=True)
class Loaded:
    samples: list[Sample]
    refer: frozenset[str]  # every label that needs referral, whether or not the photos have it
    sources: list[str]  # lines that say what was read of each data set, and as what
    problems: Account
    without_splits: frozenset[str]  # the data sets whose splits were all drawn here

    @property
    def left_out(self) -> dict[Problem, list[str]]:
        """The photos that could not be used at all."""
        unusable = (Problem.MISSING, Problem.UNREADABLE, Problem.UNLABELLED)
        return {problem: self.problems[problem] for problem in unusable if self.problems[problem]}

    @property
    def warnings(self) -> list[str]:
        """A line for each kind of problem that could change a result."""
        problems = (*self.left_out, Problem.VALUE, Problem.TABLE)
        return [f"{p} ({len(notes)}), such as {notes[0]}" for p in problems if (notes := self.problems[p])]

    @property
    def summary(self) -> str:
        return self.describe()

    def describe(self, examples: int | None = _EXAMPLES, for_training: bool = True) -> str:
        """`examples` is how many files to name for each kind of problem; None names them all."""
        return write_summary(self.samples, self.refer, self.sources, self.problems, examples, for_training)


def load(
    paths: Iterable[Path],
    site: str,
    refer: Collection[str] = (),
    no_refer: Collection[str] = (),
    columns: Mapping[str, str] | None = None,
) -> Loaded:
    """Every photo is opened once and none is kept. docs/data.md describes the layouts and the rules.

    `columns` names a table's column for any of `image`, `label`, `group` and `split`.
    """
    broader = site_named(site).broader
    referred, cleared = ({label_named(name) for name in names} for names in (refer, no_refer))
    if both := sorted(cleared & (referred | KNOWN_REFERRALS)):
        raise DataError(f"{both[0]} needs referral, so it cannot be named with --no-refer")
    named = {option: squashed(name) or NO_COLUMN for option, name in (columns or {}).items()}
    account = Account()
    listings = find_listings(paths, Wanted(site, known_labels(site) | referred | cleared, named), account)
    _check_columns(columns or {}, listings)
    samples = _gather(listings, account)
    check_labels(samples, referred | cleared, site)
    # A user's own class may bear a name that otherwise means "no diagnosis".
    spare_names = {name: f"{name}_diagnosis" for name in NO_CLASS}
    renamed = {name: spare for name, spare in spare_names.items() if {name, spare} & (referred | cleared)}
    # A diagnosis counts as its site's class, unless the user makes it a class of their own.
    renamed |= {name: broad for name, broad in broader.items() if name not in referred | cleared}
    samples = [replace(s, label=renamed[s.label]) if s.label in renamed else s for s in samples]
    without_splits = {sample.dataset for sample in samples} - {s.dataset for s in samples if s.split}
    samples = _split(_readable(samples, account), listings, account)
    all_referred = KNOWN_REFERRALS | {renamed.get(name, name) for name in referred}
    sources = [line for listing in listings for line in _close(listing, samples, account)]
    return Loaded(samples, all_referred, sources, account, frozenset(without_splits))


def _check_columns(columns: Mapping[str, str], listings: Sequence[Listing]) -> None:
    found = dict.fromkeys(name for each in listings for name in each.sources.columns)
    for option, name in columns.items():
        if squashed(name) not in (
            *map(squashed, found),
            *([NO_COLUMN, ""] if option in ("group", "split") else []),
        ):
            there = (
                f"the columns are {', '.join(list(found)[:MOST_COLUMNS_NAMED])}"
                if found
                else "no table was found"
            )
            raise DataError(f"--{option}-column: no table has the column {name}; {there}")


def _gather(listings: Sequence[Listing], account: Account) -> list[Sample]:
    for listing in listings:
        listing.read()
        account.left_out |= listing.account.left_out
        for problem, notes in listing.account.items():
            account[problem] += notes
    if samples := [sample for listing in listings for sample in listing.samples]:
        return samples
    for problem in (Problem.OTHER_SITE, Problem.MISSING):
        if notes := account[problem]:
            raise DataError(f"no photo can be used. {problem}: {len(notes)}, such as {notes[0]}")
    raise DataError(
        f"{listings[0].files.folder}: lists no labelled photos" if listings else "no data was given"
    )


def _readable(samples: Sequence[Sample], account: Account) -> list[Sample]:
    readable = []
    for given, (sample, problem, note) in zip(samples, map_photos(_examine, samples, "reading"), strict=True):
        if problem is Problem.FULL_MASK:
            account[problem].append(note)
        elif problem:
            account.leave_out(given.mask if sample and given.mask else given.image, problem, note)
        if sample:
            readable.append(sample)
    if not readable:
        raise DataError(f"no photo could be read; {account[Problem.UNREADABLE][0]}")
    return readable


def _examine(sample: Sample) -> tuple[Sample | None, Problem | None, str]:
    try:
        photo = read_photo(sample.image)
        sample = replace(sample, signature=signature_of(photo))
        mask = checked_mask(sample.mask, photo.size) if sample.mask else None
        if mask is not None and mask[[0, -1]].all() and mask[:, [0, -1]].all():
            return sample, Problem.FULL_MASK, f"{sample.mask}: {'full' if mask.all() else 'inverted?'}"
    except PhotoError as error:
        return None, Problem.UNREADABLE, str(error)
    except DataError as error:
        return replace(sample, mask=None), Problem.BAD_MASK, str(error)
    return sample, None, ""


def _close(listing: Listing, samples: Sequence[Sample], account: Account) -> list[str]:
    """Name the files that have had no mention, and give the data set's lines of the summary."""
    own = [sample for sample in samples if sample.dataset == listing.name]
    masks, groups = [sample.mask for sample in own if sample.mask], {sample.group for sample in own}
    used = {
        *(sample.image for sample in own),
        *masks,
        *(each.table.path for each in listing.sources.readings),
    }
    files, spare = len(listing.files.all), [path for path in listing.files.all if path not in used]
    for path in spare:
        if path not in account.left_out:
            kind = format_at(path)
            words = f" ({kind})" if kind and kind not in MAX_MEGAPIXELS else ""
            account.leave_out(path, Problem.FILE, listing.shown(path) + words)
    return [
        f"{listing.name} ({listing.title}): photos {len(own)}, groups {len(groups)}, masks {len(masks)}",
        *(f"  {note}" for note in listing.notes),
        f"  Files {files}: {files - len(spare)} used, {len(spare)} named below.",
    ]


def _split(samples: Sequence[Sample], listings: Sequence[Listing], problems: Account) -> list[Sample]:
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
    for sample in samples:
        if sample.image not in kept:
            problems.leave_out(sample.image, Problem.CROSSES_SPLITS, f"{shown(sample)} ({sample.split})")
    return settled
