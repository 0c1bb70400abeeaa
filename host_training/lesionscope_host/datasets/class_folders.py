"""One folder for each class, perhaps inside or around folders named train, val and test."""

from collections import Counter

from lesionscope_host.datasets.listing import Listing
from lesionscope_host.datasets.photo_files import PhotoFiles
from lesionscope_host.datasets.samples import plain_name, split_named

_NOT_CLASSES = ("images", "image", "img", "imgs", "photos", "pictures", "dcim")
_MOST_OF_ONE_PERSON = 30  # a fuller folder is a source or a batch


def read_class_folders(listing: Listing, files: PhotoFiles) -> None:
    """A small folder inside a class's folder is taken for one person's, and becomes a group."""
    photos = files.photos()
    folder_sizes = Counter(photo.parent for photo in photos)
    for photo in photos:
        inside = photo.relative_to(files.folder)
        folders = [name for name in inside.parts[:-1] if plain_name(name) not in _NOT_CLASSES]
        split = next(filter(None, map(split_named, folders)), "")
        label, *deeper = [name for name in folders if not split_named(name)] or [""]
        one_person = deeper and folder_sizes[photo.parent] <= _MOST_OF_ONE_PERSON
        group = deeper[-1] if one_person else inside.as_posix()
        listing.add(photo, label, group, split, files.mask_of(photo))
