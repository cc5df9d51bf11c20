"""What is remembered about the built-ins must be forgotten when anything under it changes."""

from pathlib import Path

import pytest

from sentiboard.boards.notation import Call
from sentiboard.planning.memory import Memory
from sentiboard.plugins.examining import examine
from sentiboard.plugins.loading import Entry, Plugin

BUILTINS = Plugin("builtins", "sentiboard", "sentiboard_builtins.plugin")


@pytest.fixture
def examined(monkeypatch, write):
    """Whether a call had to be examined again. Its code is made to include helper.py."""
    monkeypatch.setenv("SENTIBOARD_CACHE", "my-cache")
    helper = write("site/helper.py", "")
    monkeypatch.syspath_prepend(helper.parent)

    def examined(kind, call):
        entry, asked = Entry(BUILTINS, kind, call.name), []

        def ask():
            asked.append(component := examine(entry, call))
            component.code.add_source("helper", helper)
            return component

        assert Memory().component(entry, call, ask).call == call
        return bool(asked)

    return examined


@pytest.mark.parametrize("file", ["helper.py", "sklearn.py", "numpy-9.dist-info/METADATA"])
def test_an_edit_or_an_installation_is_noticed(examined, write, file):
    assert [examined("model", Call("logreg")) for _ in range(2)] == [True, False]
    assert examined("model", Call("logreg", kwargs={"C": 2}))
    write(f"site/{file}", "x = 1")
    assert examined("model", Call("logreg"))


def test_a_call_that_names_a_file_is_never_remembered(examined):
    Path("counts.csv").touch()
    call = Call("imdb", kwargs={"counts": "counts.csv"})
    assert [examined("featurizer", call) for _ in range(2)] == [True, True]
