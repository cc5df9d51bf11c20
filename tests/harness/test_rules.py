"""The eight rules of docs/rules.md, each seen from inside real runs."""

import json
import os
import shutil
from pathlib import Path

import pytest
from sklearn.metrics import f1_score

import sentiboard
import sentiboard_builtins
from helpers import predictions, rows, sightings


def splits_in(texts):
    return {text.split()[0].rstrip("0123456789") for text in texts}


def review_lines(count=200):
    return [f"{'good' if n % 4 else 'bad'} review number {n}\n" for n in range(count)]


class TestTheScoredSplitDecidesNothing:
    def test_featurizers_are_fitted_on_train_alone(self, run):
        run("spy + echo", "spy(reads=corpus) + echo")
        texts, corpus = sorted(sightings("fit"), key=lambda seen: isinstance(seen, dict))
        assert splits_in(texts) == {"train"}
        assert splits_in(corpus["vocabulary"]) == {"train", "aish", "bish", "cish"}

    def test_a_carved_split_leaves_no_words_in_the_vocabulary(self, run):
        run("spy(reads=corpus) + echo", dataset="numbered(resample=0.3)", seeds=1)
        (corpus,) = sightings("fit")
        assert sum(word.startswith("train") for word in corpus["vocabulary"]) == 63

    def test_models_stop_on_dev_when_test_is_scored(self, run):
        run("stopper", seeds=1)
        (seen,) = sightings("stopper")
        assert (len(seen["train"]), splits_in(seen["dev"])) == (90, {"dev"})

    def test_models_stop_on_a_tenth_of_train_when_dev_is_scored(self, run):
        run("stopper", "dice", score="dev", seeds=1)
        (seen,) = sightings("stopper")
        assert (len(seen["train"]), seen["trees"], len(seen["dev"])) == (81, 81, 9)
        assert splits_in(seen["dev"]) == {"train"}
        assert not set(seen["dev"]) & set(seen["train"])
        assert len(sightings("dice")[0]["train"]) == 90, "it did not ask, so it keeps them all"

    def test_that_tenth_is_carved_before_featurizers_are_fitted(self, run):
        run("spy + stopper", score="dev", seeds=1)
        assert [len(texts) for texts in sightings("fit")] == [81]

    def test_stop_fraction_zero_carves_nothing(self, run):
        run("stopper", score="dev", stop_fraction=0, seeds=1)
        (seen,) = sightings("stopper")
        assert (len(seen["train"]), seen["dev"]) == (90, None)


class TestGoldLabelsStayHidden:
    def test_trees_reach_featurizers_without_labels(self, run):
        run("spy(reads=nltk) + echo", seeds=1)
        trees = [tree for seen in sightings("fit") + sightings("transform") for tree in seen]
        assert "( ( test0) ( aish))" in trees
        assert not any(f"({label}" in tree for tree in trees for label in "abc")

    def test_a_corpus_holds_only_words_and_shapes(self, run):
        run("spy(reads=corpus) + echo", seeds=1)
        fields = {field for seen in sightings("transform") for field in seen["fields"]}
        assert fields == {"vocabulary", "ids", "offsets", "children", "heights"}

    def test_a_row_that_learns_from_node_labels_is_marked(self, run):
        board = run("stopper", "dice", seeds=1)
        assert [row["system"] for row in board.rows if row["uses_node_labels"]] == ["stopper"]
        assert "stopper †" in board.render()


class TestARunIsAPureFunctionOfItsKey:
    def test_whatever_the_jobs_order_and_company(self, run, monkeypatch):
        systems = ["dice", "noise + echo", "spy + echo", "dice(sides=3)"]
        together = predictions(run(*systems, seeds=3, jobs=1, results="a"))
        monkeypatch.setenv("PYTHONHASHSEED", "123")
        assert (
            predictions(run(*reversed(systems), seeds=[2, 0, 1], jobs=2, results="b")) == together
        )
        alone = predictions(run("spy + echo", "noise + echo", seeds=[2], results="c"))
        assert alone.items() <= together.items()
        assert together["dice", 0] != together["dice", 1]
        assert together["noise + echo", 0] != together["noise + echo", 1]
        assert together["spy + echo", 0] == together["spy + echo", 1], "inputs stay unspoilt"

    def test_torch_is_reset_even_if_imported_late(self, run, write, probes):
        plugin = write(
            "messy.py",
            """
            import sentiboard

            class Messy:
                takes = "text"
                def fit(self, X, y):
                    import torch
                    assert torch.get_num_threads() == 1
                    assert torch.get_default_dtype() == torch.float32
                    assert torch.tensor([1e-40]).mul(1).item() > 0
                    self.draws = torch.randint(3, (30,)).numpy()
                    torch.set_num_threads(2)
                    torch.set_default_dtype(torch.float64)
                    torch.set_flush_denormal(True)
                def predict(self, X):
                    return self.draws

            @sentiboard.hookimpl
            def sentiboard_models():
                return {"messy": Messy}
            """,
        )
        options = {"plugins": [probes, plugin], "jobs": 1}
        second_in_worker = predictions(run("messy", seeds=[0, 1], results="a", **options))
        first_in_worker = predictions(run("messy", seeds=[1], results="b", **options))
        assert second_in_worker["messy", 1] == first_in_worker["messy", 1]

    def test_plugins_never_share_a_worker(self, run, probes):
        twin = shutil.copy(probes, "twin.py")
        run("probes.dice", "twin.dice", dataset="probes.numbered", plugins=[probes, twin], jobs=1)
        first, warm, other, _ = (seen["pid"] for seen in sightings("dice"))
        assert first == warm != other


class TestTheKeyCoversWhateverCanChangeTheResult:
    PLUGIN = """
        import sentiboard

        class Constant:
            takes = "text"
            def __init__(self, path=None):
                self.path = path
            def fit(self, X, y):
                {imports}
                self.answer = int(open(self.path).read()) if self.path else helper.ANSWER
            def predict(self, X):
                return [self.answer] * len(X)

        @sentiboard.hookimpl
        def sentiboard_models():
            return {{"constant": Constant}}
        """

    @staticmethod
    def rewrite_unnoticed(path, text):
        before = path.stat()
        path.write_text(text)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert path.stat().st_size == before.st_size

    def test_names_order_and_default_values_do_not_count(self, run):
        run(systems={"one": "dice", "two": "dice(sides=3)"})
        again = run(systems={"b": "dice(3)", "a": "dice(sides=2)"}, seeds=3)
        assert again.runs == {"computed": 2, "reused": 4, "failed": 0}

    @pytest.mark.parametrize(
        "change",
        [{"set": {"dice.sides": 3}}, {"seeds": [5]}, {"score": "dev"}, {"threads": 2}],
        ids=str,
    )
    def test_settings_count(self, run, change):
        run("dice", seeds=1)
        assert run("dice", **{"seeds": 1, **change}).runs["reused"] == 0

    @pytest.mark.parametrize(
        ("change", "retrained"),
        [
            ({"set": {"dice.sides": 3}}, {"dice"}),
            ({"set": {"spy.reads": "tokens"}}, {"spy + echo"}),
            ({"stop_fraction": 0.2}, {"stopper", "learned + numpy_rnn(epochs=1)"}),
            ({"metric": "accuracy"}, {"learned + numpy_rnn(epochs=1)"}),
            ({"jobs": 2, "timeout": 99, "tag": "again"}, set()),
        ],
        ids=["model", "featurizer", "stopping", "metric", "nothing"],
    )
    def test_a_change_retrains_exactly_the_rows_that_it_affects(self, run, change, retrained):
        systems = {s: s for s in ("dice", "spy + echo", "stopper", "learned + numpy_rnn(epochs=1)")}
        options = {"systems": systems, "seeds": 1, "score": "dev", "jobs": 1}
        run(**options)
        forecast = run(**options | change, dry_run=True)
        assert {row.system for row in forecast.rows if row.to_train} == retrained

    def test_the_order_of_a_mapping_counts(self, run):
        board = run("answer({a: 1, b: 2})", "answer({b: 2, a: 1})", seeds=1)
        assert len({key for result in board.results for key in result.row.runs.values()}) == 2

    def test_moving_the_data_folder_retrains_nothing(self, run, write, monkeypatch):
        write("data/glove.6B/glove.6B.50d.txt", "aish" + " 1" * 50)
        run("glove + majority")
        monkeypatch.setenv("SENTIBOARD_DATA", str(Path("data").rename("moved")))
        assert run("glove + majority").runs["computed"] == 0

    def test_data_counts_by_content_and_is_not_loaded_again(self, run, write):
        path = write("a.txt", "".join(review_lines()))
        run("dice", dataset="lines('a.txt')")
        path = path.rename("b.txt")
        assert run("dice", dataset="lines('b.txt')").runs["computed"] == 0
        assert len(sightings("load")) <= 1
        self.rewrite_unnoticed(path, path.read_text().replace("number 7\n", "number x\n"))
        assert run("dice", dataset="lines('b.txt')").runs["reused"] == 0

    def test_a_module_that_a_plugin_imports_counts(self, run, write, probes, monkeypatch):
        monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        plugins = [probes, write("mine.py", self.PLUGIN.format(imports="import helper"))]
        helper = write("helper.py", "ANSWER = 0")
        run("constant", "dice", plugins=plugins)
        self.rewrite_unnoticed(helper, "ANSWER = 1")
        again = run("constant", "dice", plugins=plugins)
        assert again.runs == {"computed": 2, "reused": 2, "failed": 0}
        assert set(predictions(again)["constant", 0]) == {1}

    def test_a_file_counts_even_without_an_annotation(self, run, write, probes):
        plugins = [probes, write("mine.py", self.PLUGIN.format(imports="pass"))]
        answer = write("answer.txt", "0")
        run("constant(answer.txt)", plugins=plugins)
        self.rewrite_unnoticed(answer, "2")
        again = run("constant(answer.txt)", plugins=plugins)
        assert {c for predicted in predictions(again).values() for c in predicted} == {2}

    def test_a_folder_that_happens_to_share_a_choices_name_does_not_count(self, run, write):
        system = "ngrams(weighting=counts) + logreg"
        run(system, seeds=1)
        write("counts/notes.txt", "unrelated")
        write("lbfgs/notes.txt", "unrelated")
        assert run(system, seeds=1).runs["computed"] == 0

    @pytest.mark.parametrize(
        ("annotation", "value"),
        [("tuple[tuple[Path, int], ...]", "((a.txt, 1),)"), ("frozenset[Path]", "(a.txt,)")],
    )
    def test_a_file_counts_however_deep_it_lies_in_a_parameter(
        self, run, write, probes, annotation, value
    ):
        source = probes.read_text().replace('name: str = ""', f"name: {annotation} = ()")
        plugins = [write("nested.py", source)]
        for content, reused in [("a", 0), ("a", 2), ("b", 0)]:
            write("a.txt", content)
            assert run(f"dice(name={value})", plugins=plugins).runs["reused"] == reused

    def test_a_declared_file_counts_and_must_exist(self, run, write, probes):
        source = self.PLUGIN.format(imports="import helper")
        source = source.replace('takes = "text"', 'takes, depends_on = "text", ["words"]')
        plugins = [probes, write("sub/mine.py", source)]
        write("sub/helper.py", "ANSWER = 0")
        with pytest.raises(sentiboard.InputError, match="depends on words, which does not exist"):
            run("constant", plugins=plugins)
        for content, reused in [("a", 0), ("a", 2), ("b", 0)]:
            write("sub/words/list.txt", content)
            assert run("constant", plugins=plugins).runs["reused"] == reused

    def test_two_modules_of_one_name_cannot_meet_in_a_run(self, run, write, probes):
        write("a/helper.py", "ANSWER = 0")
        write("b/helper.py", "ANSWER = 1")
        plugins = [
            write("a/first.py", f"import helper\n{probes.read_text()}"),
            write("b/second.py", self.PLUGIN.format(imports="import helper")),
        ]
        with pytest.raises(sentiboard.InputError, match="different modules called helper"):
            run("spy + constant", plugins=plugins)

    @pytest.mark.parametrize(
        "hidden",
        [
            "helper = __import__('lib.help' + 'er').helper",
            "import sys; sys.path += ['lib']; import helper",
        ],
    )
    def test_code_that_cannot_be_fingerprinted_is_never_reused(self, run, write, probes, hidden):
        plugins = [probes, write("mine.py", self.PLUGIN.format(imports=hidden))]
        write("lib/helper.py", "ANSWER = 0")
        run("constant", plugins=plugins)
        assert run("constant", plugins=plugins).runs == {"computed": 2, "reused": 0, "failed": 0}

    def test_a_result_is_refused_if_its_code_changed_meanwhile(self, run, write, probes):
        edit = "import helper; open(helper.__file__, 'a').write(' ')"
        plugins = [probes, write("mine.py", self.PLUGIN.format(imports=edit))]
        write("helper.py", "ANSWER = 0")
        (row,) = run("constant", plugins=plugins, seeds=1).rows
        assert "helper.py changed while the board was running" in row["errors"]["0"]

    def test_library_versions_count(self, run, write, probes, monkeypatch):
        plugins = [probes, write("mine.py", self.PLUGIN.format(imports="import helper"))]
        write("site-packages/helper.py", "ANSWER = 0")
        write("site-packages/helper.dist-info/top_level.txt", "helper")
        facts = write("site-packages/helper.dist-info/METADATA", "Name: helper\nVersion: 1.0")
        monkeypatch.syspath_prepend("site-packages")
        assert run("constant", plugins=plugins).rows[0]["environment"]["helper"] == "1.0"
        facts.write_text("Name: helper\nVersion: 1.1")
        (row,) = run("constant", plugins=plugins, dry_run=True).rows
        assert (row.to_train, row.why) == (2, "changed: libraries")

    def test_our_code_counts_only_where_it_trains(self, cli):
        for package in (sentiboard, sentiboard_builtins):
            shutil.copytree(Path(package.__file__).parent, f"copy/{package.__name__}")

        def trained_after(*edits):
            for name, old, new in edits:
                source = Path("copy", name).read_text(encoding="utf-8")
                assert old in source
                Path("copy", name).write_text(source.replace(old, new), encoding="utf-8")
            arguments = ["--dataset", "toy(size=100)", "--seeds", 1, "--format", "json"]
            system = "learned + numpy_rnn(epochs=1)"
            done = cli("run", *arguments, "--system", system, PYTHONPATH="copy")
            return json.loads(done.stdout)["runs"]["computed"]

        assert trained_after() == 1
        harmless = [
            ("sentiboard/errors.py", "did you mean", "perhaps"),
            ("sentiboard/reports/sheets.py", "WIDTH = 100", "WIDTH = 90"),
            ("sentiboard/data/splits.py", "are too few to split", "will not split"),
            ("sentiboard/data/splits.py", "import numpy as np", "import numpy as np  # arrays"),
            ("sentiboard_builtins/metrics/macro_f1.py", "macro-F1", "F1"),
            ("sentiboard_builtins/plugin.py", 'mcc="mcc:mcc"', 'phi="mcc:mcc"'),
        ]
        assert trained_after(*harmless) == 0
        assert trained_after(("sentiboard/running/state.py", "seed(seed)", "seed(seed + 1)")) == 1
        assert trained_after(("sentiboard_builtins/featurizers/learned.py", "0.1", "0.2")) == 1

    def test_a_fit_is_keyed_apart_from_the_set_that_it_is_scored_on(self, run, write):
        write("train.txt", "".join(review_lines()))
        for name in ("one", "two"):
            write(f"{name}.txt", "".join(review_lines(40)).replace("review", name))
        boards = [run("dice", dataset=f"table(train.txt, test={n}.txt)") for n in ("one", "two")]
        first, second = (board.results[0].first.run for board in boards)
        assert (first.fit == second.fit, first.key == second.key) == (True, False)


class TestTheStoreKeepsPredictionsAndNeverRewrites:
    def test_files_are_only_added(self, run):
        def snapshot():
            files = [path for path in Path("sentiboard-results").rglob("*") if path.is_file()]
            return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in files}

        run("dice")
        before = snapshot()
        run("dice", "answer", seeds=3)
        assert before.items() < snapshot().items()
        runs = [json.loads(raw) for path, (_, raw) in before.items() if path.parent.name == "runs"]
        assert [(r["format"], len(r["predictions"])) for r in runs] == [(2, 30)] * 2

    def test_an_old_table_reports_without_data_plugins_or_texts(self, run, monkeypatch):
        first = run("dice", tag="first")
        run("dice(sides=3)")
        shutil.copytree("sentiboard-results", "moved", ignore=shutil.ignore_patterns("texts"))
        monkeypatch.setenv("SENTIBOARD_CACHE", "empty")
        assert sentiboard.report("moved", tag="first").rows == first.rows
        assert not any("aish" in path.read_text() for path in Path("moved").rglob("*.json"))


class TestSystemsFaceTheSameExamples:
    def test_one_fixed_split_whatever_the_order_of_the_file(self, run, write):
        write("a.txt", "".join(review_lines()))
        write("b.txt", "".join(reversed(review_lines())))
        board = run("dice", "dice(sides=1)", dataset=["lines('a.txt')", "lines('b.txt')"], jobs=1)
        scored, trained = sightings("scored"), [seen["train"] for seen in sightings("dice")]
        assert [len(scored), len(scored[0]), len(trained[0])] == [4, 40, 144]  # runs are shared
        assert all(texts == scored[0] for texts in scored)
        assert all(texts == trained[0] for texts in trained)
        assert board.rows[0]["macro_f1"] == board.rows[2]["macro_f1"]

    def test_a_resample_follows_the_seed_and_not_the_system(self, run):
        run("dice", "dice(sides=1)", dataset="numbered(resample=0.3)", jobs=1)
        first, same_seed, next_seed, _ = sightings("scored")
        assert first == same_seed != next_seed
        assert (len(first), splits_in(first)) == (27, {"train"})
        assert not set(first) & set(sightings("dice")[0]["train"])


class TestMacroF1IsOverTheGoldClasses:
    def test_a_class_that_is_only_predicted_is_not_averaged_in(self, run):
        board = run("dice(sides=3)", dataset="numbered(rare_in_test=false)", seeds=1)
        (predicted,) = predictions(board).values()
        assert 2 in predicted
        expected = f1_score([0, 1] * 15, predicted, labels=[0, 1], average="macro")
        assert board.rows[0]["macro_f1"]["mean"] == pytest.approx(expected)

    def test_anything_but_a_class_fails_the_run(self, run):
        board = run("answer(value=[2, 3, -1, 0.5, nan, a, none])", "answer(extra=1)", seeds=1)
        passed = [name for name, row in rows(board).items() if row["status"] == "ok"]
        assert passed == ["answer(value=2)"]
        assert "not a class index from 0 to 2" in rows(board)["answer(value=3)"]["errors"]["0"]
        assert "shape (31,) for 30" in rows(board)["answer(extra=1)"]["errors"]["0"]


class TestAFailedRunIsShown:
    @pytest.mark.parametrize(
        ("how", "message"),
        [
            ("raises", "ZeroDivisionError: seed one is cursed"),
            ("dies", "the worker process died (exit status 9)"),
        ],
    )
    def test_while_the_others_go_on(self, run, how, message):
        systems = {"bad": f"faulty({how})", "fine": "answer"}
        board = run(systems=systems, seeds=3, timeout=5, jobs=1)
        assert board.runs == {"computed": 5, "reused": 0, "failed": 1}
        fine, bad = board.rows
        assert (fine["status"], bad["status"]) == ("ok", "partial")
        assert (bad["seeds"], bad["failed_seeds"]) == ([0, 2], [1])
        assert f"FAILED bad, seed 1: {message}" in board.render()
        assert "2/3" in sentiboard.report().render()

    @pytest.mark.long
    def test_the_time_limit_leaves_out_imports(self, run, write, probes):
        slow = write("slow.py", f"{probes.read_text()}\ntime.sleep(2.5)")
        board = run("faulty(hangs)", plugins=[slow], seeds=[1, 2], timeout=2, jobs=1)
        assert (board.rows[0]["seeds"], board.rows[0]["failed_seeds"]) == ([2], [1])

    def test_and_tried_again_next_time(self, run):
        run("faulty")
        assert run("faulty", dry_run=True).rows[0].why == "failed last time"
        Path("mended").touch()
        assert run("faulty").runs == {"computed": 1, "reused": 1, "failed": 0}
