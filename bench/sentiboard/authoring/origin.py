"""Where this installation of Sentiboard came from, so that another environment can get the same."""

from importlib import metadata


def requirement() -> str:
    """A line for pip. An installer records any wheel, folder or repository that it was given."""
    distribution = metadata.distribution("sentiboard")
    origin = distribution.origin
    if origin is None:
        return f"sentiboard=={distribution.version}"
    url = origin.url
    if repository := getattr(origin, "vcs_info", None):
        url = f"{repository.vcs}+{url}@{repository.commit_id}"
    if subdirectory := getattr(origin, "subdirectory", None):
        url += rf"\#subdirectory={subdirectory}"  # tox would take a bare # for a comment
    return f"sentiboard @ {url}"
