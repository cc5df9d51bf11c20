"""What `sentiboard.run` and `sentiboard.report` return."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sentiboard.errors import unknown
from sentiboard.reports import FORMATS, exports, tables
from sentiboard.reports.results import gather
from sentiboard.store.folder import Store
from sentiboard.store.records import FORMAT, Manifest

if TYPE_CHECKING:
    import pandas as pd


class Leaderboard:
    """Stored results, ranked. It prints as a table, and displays as one in a notebook."""

    def __init__(self, sources: Sequence[tuple[Store, Manifest]], computed: int = 0) -> None:
        self.tables = gather(sources)
        self.results = [result for table in self.tables for result in table.results]
        finished = {run.key for result in self.results for run in result.runs.values()}
        self.runs = {
            "computed": computed,
            "reused": len(finished) - computed,
            "failed": sum(len(result.failures) for result in self.results),
        }

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The rows of the JSON format."""
        return [exports.nested(result) for result in self.results]

    def render(self, format: str = "table") -> str:
        match format:
            case "table":
                return "\n\n\n".join(map(tables.as_terminal, self.tables))
            case "markdown":
                return "\n\n".join(map(tables.as_markdown, self.tables))
            case "json":
                return json.dumps(
                    {"format": FORMAT, "rows": self.rows, "runs": self.runs}, indent=2
                )
            case "csv":
                return exports.as_csv(self.results)
        raise unknown("format", format, FORMATS)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each system on each dataset, with the columns of the CSV format."""
        import pandas as pd

        return pd.DataFrame(map(exports.flat, self.results))

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return "".join(map(tables.as_notebook, self.tables))
