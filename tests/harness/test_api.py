import pickle
import subprocess
import sys
import textwrap
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import sentiboard
from helpers import predictions, sightings


def test_every_public_name_exists():
    assert all(getattr(sentiboard, name) for name in sentiboard.__all__)


def test_load_gives_the_splits_that_a_board_uses():
    toy = sentiboard.load("toy(size=500)")
    assert [len(split) for split in toy.splits.values()] == pytest.approx([360, 40, 100], abs=2)
    assert "synthetic" in repr(toy)
    assert toy.test.trees[0].leaves() == toy.test.tokens[0]
    assert toy.test.trees[0].label() == toy.test.labels[0]


def test_fit_gives_the_system_that_a_board_scores(run):
    system, toy = "learned + numpy_rnn(epochs=8)", sentiboard.load("toy")
    trained = pickle.loads(pickle.dumps(sentiboard.fit(system, "toy", seed=1)))
    (on_board,) = predictions(run(system, dataset="toy", seeds=[1])).values()
    assert trained.predict(toy.test.texts) == [toy.classes[index] for index in on_board]
    assert trained.predict(["The film is GREAT", "the film is awful"]) == ["positive", "negative"]
    assert set(trained.predict(["", "zzz unheard-of"])) <= set(toy.classes)
    assert trained.predict([]) == []
    assert trained.history[0]["epoch"] == 1
    with pytest.raises(sentiboard.InputError, match="takes a list"):
        trained.predict("one text")


def test_a_tree_model_takes_trees_and_says_so():
    trained, toy = sentiboard.fit("learned + numpy_tree(epochs=2)", "toy"), sentiboard.load("toy")
    expected = trained.predict(toy.dev)
    assert trained.predict(toy.dev.trees) == trained.predict(map(str, toy.dev.trees)) == expected
    with pytest.raises(sentiboard.InputError, match="needs parses"):
        trained.predict(["no brackets here"])


def test_a_system_from_a_plugin_file_unpickles_in_another_process(probes):
    trained = sentiboard.fit("answer(2)", "numbered", plugins=probes)
    Path("system.pickle").write_bytes(pickle.dumps(trained))
    script = "import pickle; print(pickle.load(open('system.pickle', 'rb')).predict(['x']))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "['c']\n"


def test_a_dataset_object_is_keyed_by_its_content(run):
    def dataset(word):
        texts = [f"{word} {number}" for number in range(50)]
        return sentiboard.Dataset(sentiboard.Examples(texts=texts, labels=[0, 1] * 25))

    run("dice", dataset=dataset("one"))
    assert run("dice", dataset={"mine": dataset("one")}).runs["computed"] == 0
    assert run("dice", dataset=dataset("two")).runs["reused"] == 0


def test_features_that_ignore_the_seed_are_computed_once(run):
    run("spy + echo", seeds=4, jobs=2)
    assert len(sightings("fit")) == 1


def test_a_misspelt_option_is_refused():
    with pytest.raises(sentiboard.InputError, match="did you mean 'seeds'"):
        sentiboard.run("quickstart", seed=3)


def test_a_script_needs_no_main_guard_and_imports_no_model(write, probes):
    script = write(
        "script.py",
        f"""
        import sys, sentiboard
        print("started")
        board = sentiboard.run(dataset="numbered", systems="dice", plugins={str(probes)!r})
        print(board.to_frame().loc[0, "seeds"], {{"torch", "sklearn"}} & sys.modules.keys())
        """,
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "started\n10 set()\n"


@pytest.mark.long
def test_a_leaderboard_displays_in_a_notebook(probes):
    code = f"sentiboard.run(dataset='numbered', systems={{'<b>': 'dice'}}, plugins={str(probes)!r})"
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(f"import sentiboard\n{code}")]
    )
    NotebookClient(notebook, timeout=120).execute()
    (shown,) = (output.data for output in notebook.cells[0].outputs if "data" in output)
    assert "<table>" in shown["text/html"]
    assert "&lt;b&gt;" in shown["text/html"]


def test_fit_uses_a_plugin_as_it_is_now(write, probes):
    source = probes.read_text().replace("self.value == ", "helper.note() or self.value == ")
    plugin = write("edited.py", f"import fit_helper as helper\n{source}")
    for word in ("old", "new"):
        write("fit_helper.py", f"def note():\n    open('{word}', 'w').close()")
        sentiboard.fit("answer", "numbered", plugins=plugin).predict(["x"])
        assert Path(word).exists()


def test_loose_python_values_are_taken_as_meant(run):
    texts = [f"cut short \ud83d {number}" for number in range(50)]
    dataset = sentiboard.Dataset(sentiboard.Examples(texts=texts, labels=[0, 1] * 25))
    board = run(
        "answer", dataset=dataset, tag=2024, device=None, results=None, timeout=float("inf")
    )
    assert sentiboard.report(tag=2024).rows == board.rows


def test_enum_and_set_parameters_work(run, write, probes):
    typed = """
        import enum

        class Mode(enum.Enum):
            FIRST, LAST = "first", "last"

        def typed(mode: Mode, among: frozenset[int]):
            return Answer((min if mode is Mode.FIRST else max)(among))

        @sentiboard.hookimpl
        def sentiboard_models():
            return {"typed": typed}
        """
    plugin = write("typed.py", probes.read_text() + textwrap.dedent(typed))
    (predicted,) = predictions(run("typed(last, (2, 1))", plugins=plugin, seeds=1)).values()
    assert set(predicted) == {2}
