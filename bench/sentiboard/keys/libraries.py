"""Which installed distributions provide a package, and their versions."""

import re
from functools import cache
from importlib import metadata

from sentiboard.keys.digests import digest


def with_requirements(name: str, found: dict[str, str]) -> None:
    """Add to `found` the version of a distribution, and of all that it requires."""
    name = re.sub(r"[-_.]+", "-", name).lower()
    if name in found or name == "sentiboard":
        return
    if distribution := _distribution(name):
        found[name], requirements = distribution
        for requirement in requirements:
            with_requirements(requirement, found)


@cache
def providers_of(package: str) -> list[str]:
    """`metadata.packages_distributions` takes a fifth of a second to say the same."""
    marks = [f"\n{package}{after}" for after in "/.\n"]
    return [found.name for found, files in _file_lists() if any(mark in files for mark in marks)]


@cache
def _file_lists() -> list[tuple[metadata.Distribution, str]]:
    return [
        (found, f"\n{found.read_text('top_level.txt') or found.read_text('RECORD')}\n")
        for found in metadata.distributions()
    ]


@cache
def _distribution(name: str) -> tuple[str, list[str]] | None:
    """The version and the requirements of an installed distribution."""
    try:
        found = metadata.distribution(name)
    except metadata.PackageNotFoundError:
        return None
    facts = found.metadata
    version = facts["Version"]
    if found.read_text("direct_url.json"):  # built from a folder or a commit: versions repeat
        record = (found.read_text("RECORD") or "").splitlines()
        hashes = [line for line in record if re.match(r"\w[^,]*\.(py|so|pyd),", line)]
        version += f" ({digest(sorted(hashes))[:8]})"
    required = [line for line in facts.get_all("Requires-Dist") or [] if "extra ==" not in line]
    return version, [re.split(r"[^\w.-]", line)[0] for line in required]
