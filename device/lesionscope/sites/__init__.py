"""What can be screened. Each module here that defines a `SITE` adds one."""

import pkgutil
from importlib import import_module

from lesionscope.errors import LesionscopeError
from lesionscope.sites.site import BARE_SKIN, OTHER, Site

__all__ = ["BARE_SKIN", "NEEDS_REFERRAL", "OTHER", "SITES", "Site", "site_named"]

_MODULES = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
_FOUND: list[Site] = [module.SITE for module in _MODULES if hasattr(module, "SITE")]
SITES = {site.name: site for site in sorted(_FOUND, key=lambda site: site.position)}
NEEDS_REFERRAL = frozenset(name for site in SITES.values() for name in site.refer_classes)


def site_named(name: str) -> Site:
    """The site, or an error that lists the choices."""
    if name not in SITES:
        raise LesionscopeError(f"unknown site {name!r}; choose from {', '.join(SITES)}")
    return SITES[name]
