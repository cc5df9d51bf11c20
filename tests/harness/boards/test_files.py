import re

import pytest

import sentiboard
from sentiboard.boards.options import board_from
from sentiboard.boards.shipped import shipped_boards
from sentiboard.boards.toml import read_board
from sentiboard.planning.forecast import forecast
from sentiboard.planning.plan import plan
from sentiboard.planning.resolver import Resolver
from sentiboard.running.pool import Pool
from sentiboard.store.results_folder import Store

BOARD = """# Naïve rows, for a café’s reviews
seeds = [3, 4]
[datasets]
small = "toy(size=100)"
[systems]
plain = "ngrams + logreg"
"""  # noqa: RUF001


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_board_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (path := tmp_path / "b.toml").write_text(BOARD, encoding=encoding, newline=newline)
    board = read_board(path)
    assert (board.seeds, board.datasets[0].name) == ((3, 4), "small")
    assert [system.spec for system in board.systems] == ["ngrams + logreg"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nsedes = 3", "line 2: unknown key 'sedes'; did you mean 'seeds'?"),
        ("seeds = '3'", "line 1: seeds should be a count"),
        ("seeds = [1, 1]", "line 1: a seed is repeated"),
        ("score = 'tset'", "line 1: unknown score 'tset'; did you mean 'test'?"),
        ("stop_fraction = 1", "line 1: stop_fraction should be"),
        ("dataset = toy", "line 1, column 11"),
        ("systems = 'a'", "line 1: systems should be a table"),
        ("[systems]\na = 'x'\nb = 'y +'", "line 3: cannot read 'y +'"),
        ("[systems]\na = 3", "line 2: expected a spec in quotes"),
        ("[systems]\nseeds = 3", "line 2: seeds belongs above [systems]"),
        ("[systems]\na = { spec = 'x', seed = 1 }", "line 2: unknown key 'seed'"),
        ("[systems]\na = 'x + y + z'", "line 2: a system is featurizer + model"),
        ("dataset = 'toy'\n[datasets]\na = 'toy'", "either dataset or [datasets]"),
        ("dataset = 'toy'\n[systems]\na = 'majorty'", "line 3: unknown model 'majorty'"),
    ],
)
def test_a_mistake_is_placed_and_explained(tmp_path, text, message):
    (tmp_path / "b.toml").write_text(text)
    with pytest.raises(sentiboard.InputError, match=f"^b.toml.*{re.escape(message)}"):
        sentiboard.run("b.toml")


def test_paths_follow_the_board_but_set_follows_the_shell(write, run):
    for name, size in (("project/notes.txt", 50), ("notes.txt", 100)):
        write(name, "".join(f"{'ab'[n % 2]} note {n}\n" for n in range(size)))
    board = write("project/b.toml", "dataset = 'lines(\"notes.txt\")'")
    assert run("dice", board=board, dataset=None).rows[0]["examples"] == 10
    changed = run("dice", board=board, dataset=None, set=["lines.path=notes.txt"])
    assert changed.rows[0]["examples"] == 20


@pytest.mark.parametrize("full", [False, True])
def test_shipped_boards_are_valid(full, request):
    if full:
        request.getfixturevalue("hub")
    names = [name for name in shipped_boards() if name.endswith(("-full", "strong")) == full]
    with Pool() as pool:  # one for all, so that torch is imported once
        resolver = Resolver(pool)
        for name in names:
            rows = plan(board_from(name, {}), resolver, lambda system: None, download=False)
            trained = [planned for planned in rows if not planned.row.members]
            assert all(one.to_train for one in forecast(trained, Store.temporary(), None).rows), (
                name
            )
    assert len(names) >= 3
