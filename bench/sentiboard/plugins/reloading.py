"""Keeping the metrics that are loaded in the user's own process up to date with their files.

Everything else runs in fresh workers. A notebook's process outlives edits to a plugin.
"""

import sys

from sentiboard.keys.code import Code, drop_stale_bytecode
from sentiboard.keys.digests import stamp
from sentiboard.plugins.examining import code_of
from sentiboard.plugins.loading import Entry, forget_plugins

_imported: dict[Entry, Code] = {}


def note_import(entry: Entry) -> None:
    if entry not in _imported:
        _imported[entry] = code_of(entry)


def forget_edited_code() -> None:
    """Make the next use of each plugin import it again, with its own modules if one has changed."""
    forget_plugins()
    for entry, code in list(_imported.items()):
        if any(not path.exists() or stamp(path) != old for path, old in code.stamps.items()):
            drop_stale_bytecode(code.sources)
            for name in code.sources:
                if name.partition(".")[0] not in ("sentiboard", "sentiboard_builtins"):
                    sys.modules.pop(name, None)
            del _imported[entry]
