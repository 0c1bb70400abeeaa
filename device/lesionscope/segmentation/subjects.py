"""The locator network's outputs, in order."""

from lesionscope.sites import SITES

SUBJECTS = (*SITES, "bare_skin", "other")
OUTLINES = ("lesion", "tongue")


def outline_channel(site: str) -> int:
    return OUTLINES.index("tongue" if site == "tongue" else "lesion")
