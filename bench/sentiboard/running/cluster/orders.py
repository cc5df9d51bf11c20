"""What a Dask worker is told about a family of fits, and how it sets them up for itself.

The client's files are laid out again under a folder on the worker, so relative paths still work.
"""

import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from sentiboard.boards.notation import Call, map_values
from sentiboard.data.downloads import Download
from sentiboard.errors import InputError, differences
from sentiboard.keys.digests import content_digest, digest, stamp
from sentiboard.keys.own_code import harness_libraries, whole_harness
from sentiboard.plugins.components import Component
from sentiboard.plugins.examining import examine
from sentiboard.plugins.loading import Entry, Plugin
from sentiboard.running.cluster import parcels
from sentiboard.running.devices import platform_name
from sentiboard.running.fit import Fit
from sentiboard.running.preparing import Prepared


class Parcel(NamedTuple):
    """A file or folder that a worker needs."""

    path: Path  # on the client
    digest: str
    download: Download | None = None


@dataclass(frozen=True)
class Order:
    """A fit as the client has it, and what a worker needs in order to train the same."""

    fit: Fit
    card: str | None
    folder: Path  # the client's working folder
    home: Path
    parcels: list[Parcel]
    facts: dict[str, str]  # what must be the same on the worker

    @staticmethod
    def of(fit: Fit, card: str | None) -> Order:
        needed = [_parcel_of(data.path) for data in (fit.data, *fit.data.tests.values())]
        for component in fit.components:
            needed += [_parcel_of(file) for file in _files_to_send(component)]
        order = Order(fit, card, Path.cwd(), Path.home(), needed, _facts(fit))
        for component in fit.components:
            component.check_unchanged()
        return order


def _parcel_of(file: Path | Download) -> Parcel:
    path = _path_of(file)
    return Parcel(path, content_digest(path), file if isinstance(file, Download) else None)


def _path_of(file: Path | Download) -> Path:
    return file.fetch() if isinstance(file, Download) else file


def _files_to_send(component: Component) -> Iterator[Path | Download]:
    """Its data, any plugin file, and the modules beside that. Other code must be installed."""
    yield from component.files
    folders = [plugin.file.parent for plugin in component.plugins if plugin.file]
    for source in component.code.stamps:
        is_beside_a_plugin = any(source.is_relative_to(folder) for folder in folders)
        if is_beside_a_plugin and not source.is_relative_to(sys.prefix):
            yield source


def _facts(fit: Fit) -> dict[str, str]:
    facts = {"python": platform_name(), "Sentiboard's code": whole_harness()[:12]}
    facts |= harness_libraries()
    for part in fit.components:
        facts |= part.code.libraries
        facts |= {f"module {name}": source[:12] for name, source in part.code.sources.items()}
        paths = [_path_of(file) for file in part.files]
        facts[f"the files of {part.call.name}"] = digest(paths)[:12]
    return facts


@dataclass(frozen=True)
class Mirror:
    """A folder on a worker that stands for the client's whole file system."""

    root: Path

    @property
    def data_folder(self) -> Path:
        return self.root / "data"

    def of(self, path: Path) -> Path:
        """Where an absolute path of the client's is on this worker."""
        return self.root.joinpath("client", *Path(os.path.normpath(path)).parts[1:])

    def lay_out(self, order: Order) -> list[Parcel]:
        """Put each parcel that this worker has in its place, and return the others."""
        missing = []
        for parcel in order.parcels:
            download = parcel.download
            place = self.data_folder / download.target if download else self.of(parcel.path)
            if held := _copy_here(parcel):
                _link(held, place)
            else:
                missing.append(parcel)
        return missing

    def plugin(self, plugin: Plugin) -> Plugin:
        return replace(plugin, file=self.of(plugin.file)) if plugin.file else plugin

    def entry(self, entry: Entry) -> Entry:
        return replace(entry, plugin=self.plugin(entry.plugin))

    def adopt(self, order: Order) -> Fit:
        """The order's fit with this worker's paths. Call it in a worker process.

        It raises `InputError` unless the code, libraries and files here equal the client's.
        """
        theirs = order.fit
        featurizer = theirs.system.featurizer
        stop_metric = theirs.stop_metric
        if stop_metric and not stop_metric.entry.plugin.builtin:
            stop_metric = self._adopt(stop_metric, order)
        system = replace(
            theirs.system,
            featurizer=self._adopt(featurizer, order) if featurizer else None,
            model=self._adopt(theirs.system.model, order),
        )
        fit = replace(theirs, system=system, data=self._data(theirs.data), stop_metric=stop_metric)
        if found := differences(_facts(fit), order.facts):
            raise InputError(f"it has {'; '.join(found[:6])} on the client")
        return fit

    def _data(self, theirs: Prepared) -> Prepared:
        tests = {name: self._data(test) for name, test in theirs.tests.items()}
        return replace(theirs, path=self.of(theirs.path), tests=tests)

    def _adopt(self, theirs: Component, order: Order) -> Component:
        """Examine the client's component again here, with its paths moved into the mirror."""

        def moved(value: Any) -> Any:
            if isinstance(value, Call):
                folder = self.of(order.folder / value.folder)
                folder.mkdir(parents=True, exist_ok=True)
                return replace(value, folder=folder)
            if not isinstance(value, str):
                return value
            path = order.home / value[2:] if value.startswith("~/") else Path(value)
            return str(self.of(path)) if path.is_absolute() and path in theirs.files else value

        parts = [self.entry(part) for part in theirs.parts]
        ours = examine(self.entry(theirs.entry), map_values(theirs.call, moved), parts)
        ours.stamps = ours.code.stamps | {path: stamp(path) for path in map(_path_of, ours.files)}
        return ours


def _copy_here(parcel: Parcel) -> Path | None:
    """This worker's own download of a parcel, or else the copy that it was sent, if any."""
    downloaded = parcel.download.find() if parcel.download else None
    if downloaded and content_digest(downloaded) == parcel.digest:
        return downloaded
    return parcels.received(parcel.digest)


def _link(source: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        place.mkdir(exist_ok=True)
        for inner in source.iterdir():
            _link(inner, place / inner.name)
    elif place.exists():
        return
    elif place.suffix == ".py" or os.name == "nt":  # a module may look for what is beside it
        shutil.copyfile(source, place)
    else:
        place.symlink_to(source)
