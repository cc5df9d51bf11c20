import numpy as np
import pytest

import sentiboard
from helpers import cued_table, rows

PLUGIN = """
    import zlib
    import numpy as np
    import sentiboard

    class Guess:
        takes = "text"
        def __init__(self, salt: int = 0, random_state=None):
            self.salt, self.seed = salt, random_state
        def fit(self, X, y):
            assert (self.salt, self.seed) != (13, 1)
        def predict_proba(self, X):
            seeds = [[self.salt, self.seed, zlib.crc32(text.encode())] for text in X]
            return np.array([np.random.default_rng(seed).dirichlet([1, 1]) for seed in seeds])
        def predict(self, X):
            return self.predict_proba(X).argmax(axis=1)

    @sentiboard.hookimpl
    def sentiboard_models():
        return {"guess": Guess}
    """
SYSTEMS = {"both": 'ensemble(a, "b-2")', "a": "guess(1)", "b-2": "guess(tune(2, 3))"}


@pytest.fixture
def board(run, write, probes):
    defaults = {"dataset": cued_table("a.csv"), "plugins": [probes, write("guess.py", PLUGIN)]}
    return lambda systems=SYSTEMS, **options: run(systems=systems, **defaults | options)


def test_it_is_the_mean_of_its_members_seed_by_seed_on_every_fold_and_set(board):
    options = {"dataset": "table(a.csv, folds=2)", "tests": cued_table("b.csv", name="other")}
    alone = board({name: SYSTEMS[name] for name in ("a", "b-2")}, **options)
    together = board(**options, show="log_loss", by="shop")
    assert together.runs == alone.runs | {"computed": 0, "reused": alone.runs["computed"]}
    for table in together.tables:
        a, b, both = sorted(table.results, key=lambda result: result.system)
        for seed in (0, 1):
            mean = (a.answers[seed].read_probabilities() + b.answers[seed].read_probabilities()) / 2
            assert both.answers[seed].classes.tolist() == mean.argmax(axis=1).tolist()
            np.testing.assert_allclose(both.answers[seed].prediction.probabilities, mean, 1e-6)
        assert both.seconds == pytest.approx(a.seconds + b.seconds)
    found = rows(together)["both"]
    assert (found["members"], found["rank"] is not None) == (["a", "b-2"], True)
    assert "both" in together.render("html", text=False)
    assert together.compare("both", "a").p_value > 0


def test_it_is_whole_in_a_report_of_shards_and_takes_its_members_along_under_only(board, write):
    write("b.toml", "[systems]\n" + "".join(f"{n} = '{s}'\n" for n, s in SYSTEMS.items()))
    whole = board((), board="b.toml", only="both")
    for shard in (1, 2):
        board((), board="b.toml", shard=f"{shard}/2", results=f"shards/{shard}")
    merged = sentiboard.report("shards", baseline="sentiboard-results")
    assert rows(merged)["both"]["macro_f1"] == rows(whole)["both"]["macro_f1"]
    assert [ruling.reason for ruling in merged.rulings] == ["predictions unchanged"] * 3


def test_a_seed_fails_where_a_member_does(board):
    failing = board(SYSTEMS | {"b-2": "guess(13)"})
    both = rows(failing)["both"]
    assert (both["seeds"], both["errors"]) == ([0], {"1": "its member b-2 failed"})
    assert failing.runs["failed"] == 1


def test_one_file_of_probabilities_joins_every_seed(board, write):
    texts = sentiboard.load("a.csv").test.texts
    write("given.csv", "text,p_bad,p_good\n" + "".join(f"{text},1,0\n" for text in texts))
    both = rows(board(SYSTEMS | {"b-2": "predictions('given.csv')"}))["both"]
    assert (both["seeds"], both["accuracy"]["values"]) == ([0, 1], [0.5, 0.5])


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("ensemble(a)", "two or more rows"),
        ("ensemble(a, b2)", "did you mean 'b-2'"),
        ("ensemble(a, both)", "unknown trained row 'both'"),
        ("ensemble(a, plain)", "plain has none"),
    ],
)
def test_one_that_cannot_be_worked_out_is_refused_before_training(board, spec, message):
    with pytest.raises(sentiboard.InputError, match=message):
        board(SYSTEMS | {"both": spec, "plain": "answer"})


def test_it_is_listed_with_the_models(cli):
    assert "\n  ensemble " in cli("list").stdout
    assert "two or more rows" in cli("list", "ensemble").stdout
