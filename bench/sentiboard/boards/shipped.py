"""The boards that come with Sentiboard."""

import tomllib
from pathlib import Path


def shipped_boards() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    # Inside the package when it was installed from a wheel, and beside bench/ in a checkout.
    folders = (package / "leaderboards", package.parents[1] / "leaderboards")
    folder = next(folder for folder in folders if folder.is_dir())
    return dict(sorted((path.stem, path) for path in folder.glob("*.toml")))


def description_of(path: Path) -> str:
    return str(tomllib.loads(path.read_text(encoding="utf-8")).get("description", ""))
