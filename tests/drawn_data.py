"""Small labelled data sets of drawn pictures, in the labels.csv layout."""

import csv

from PIL import Image

from lesionscope.camera.drawings import draw

LABELS = {
    "skin": ("nevus", "melanoma"),
    "dermoscopy": ("nevus", "melanoma"),
    "tongue": ("normal", "abnormal"),
}
SPLITS = ("train", "train", "train", "val", "test")


def write_drawn_set(folder, site, count, seed=0):
    """Every other picture is suspicious. Each ten hold six for train, two for val and two for test."""
    (folder / "images").mkdir(parents=True)
    (folder / "masks").mkdir()
    with (folder / "labels.csv").open("w", newline="") as table:
        rows = csv.writer(table)
        rows.writerow(["image", "label", "group", "split", "mask"])
        for number in range(count):
            drawing = draw(site, 1000 * seed + number, (320, 240), suspicious=bool(number % 2))
            image, mask = f"images/{number}.jpg", f"masks/{number}.png"
            Image.fromarray(drawing.rgb).save(folder / image, quality=95)
            Image.fromarray(drawing.mask).save(folder / mask)
            rows.writerow([image, LABELS[site][number % 2], f"g{number}", SPLITS[number // 2 % 5], mask])
    return folder
