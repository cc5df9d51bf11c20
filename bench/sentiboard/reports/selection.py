"""Which of the stored rows a report shows."""

from collections.abc import Sequence
from dataclasses import dataclass

from sentiboard.errors import InputError, matching
from sentiboard.store.records import Manifest
from sentiboard.store.results_folder import Store

Line = tuple[str, str, str]  # a manifest's id, and the dataset and name of one of its rows


@dataclass(frozen=True)
class Selection:
    """A name may be a pattern, like `*tree*`."""

    latest: bool = False  # of a folder's rows with one name and split, only the newest
    only: Sequence[str] = ()
    drop: Sequence[str] = ()

    def lines_of(self, sources: Sequence[tuple[Store, Manifest]]) -> set[Line]:
        """Each folder's manifests come newest first."""
        names = dict.fromkeys(row.system for _, manifest in sources for row in manifest.rows)
        kept = matching("row", self.only, names) if self.only else set(names)
        kept -= matching("row", self.drop, names)
        if names and not kept:
            raise InputError("no row is left to show")
        lines = set()
        newest: dict[tuple[Store, str, str, str], str] = {}
        for store, manifest in sources:
            for row in manifest.rows:
                if row.further_set:  # it is shown along with the row's own split
                    continue
                place = (store, row.dataset, row.system, row.split)
                newest_id = newest.setdefault(place, manifest.id)
                if row.system in kept and (newest_id == manifest.id or not self.latest):
                    lines.add((manifest.id, row.dataset, row.system))
        return lines
