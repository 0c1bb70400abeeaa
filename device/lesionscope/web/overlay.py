"""The outline, heat map and suspect areas, as parts of an SVG drawn over the untouched photo."""

import base64
from dataclasses import dataclass

import cv2
import numpy as np

from lesionscope.imaging.photo import decode_photo
from lesionscope.methods.firefly_cnn.suspect_areas import normalise, search_region, suspect_areas
from lesionscope.records.record import Record
from lesionscope.sites import SITES

_HEAT_PIXELS = 64
_ROOM_AROUND_SUBJECT = 1.5
Box = tuple[float, float, float, float]  # x, y, width, height in the photo's pixels


@dataclass(frozen=True)
class Overlay:
    whole: Box
    close_up: Box
    outline: str  # of the spot that the result is about
    others: list[str]  # of the other spots that were assessed
    heat_box: Box | None
    heat_url: str | None


def of(record: Record) -> Overlay:
    width, height = record.photo_size or (1, 1)
    whole = close_up = (0.0, 0.0, float(width), float(height))
    lesser = (spot["outline"] for spot in record.result.get("spots", [])[1:])
    outline, *others = (
        " ".join(f"{x * width:.1f},{y * height:.1f}" for x, y in points)
        for points in (record.result.get("outline") or (), *lesser)
    )
    heat_box = heat_url = None
    if crop := record.result.get("crop"):
        left, top, right, bottom = crop
        heat_box = (left * width, top * height, (right - left) * width, (bottom - top) * height)
        share = min(1.0, _ROOM_AROUND_SUBJECT * max(right - left, bottom - top))
        x, y = (min(max((ends - share) / 2, 0.0), 1 - share) for ends in (left + right, top + bottom))
        if not others:  # which a close-up would hide
            close_up = (x * width, y * height, share * width, share * height)
        if heat := record.result.get("heat_map"):
            heat_url = _heat_url(heat)
    return Overlay(whole, close_up, outline, others, heat_box, heat_url)


def has_suspect_areas(record: Record) -> bool:
    return not SITES[record.site].has_spots and record.was_assessed


def suspect_path(record: Record, jpeg: bytes) -> str:
    """An SVG path around each of a tongue's suspect areas, in the photo's pixels. Empty if there is none."""
    photo, outline = decode_photo(jpeg, "the stored photo"), record.result.get("outline")
    areas = suspect_areas(normalise(photo), search_region(np.array(outline) if outline else None))
    scale = np.divide(photo.size, areas.shape[::-1])
    borders, _ = cv2.findContours(areas, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    corners = ((border[:, 0] + 0.5) * scale for border in borders)
    return "".join(f"M{' '.join(f'{x:.0f},{y:.0f}' for x, y in points)}Z" for points in corners)


def _heat_url(heat: list[list[float]]) -> str:
    """Dark where the classifier hardly looked and bright where it did, which needs no colour vision."""
    smooth = cv2.resize(np.array(heat, np.float32), (_HEAT_PIXELS,) * 2, interpolation=cv2.INTER_CUBIC)
    level = (np.clip(smooth, 0, 1) * 255).astype(np.uint8)
    png = cv2.imencode(".png", cv2.applyColorMap(level, cv2.COLORMAP_INFERNO))[1]
    return "data:image/png;base64," + base64.b64encode(png.tobytes()).decode()
