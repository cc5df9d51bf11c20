"""`tweets`, `nusax`, `revised_imdb` and `banking77`, which are published as plain files."""

import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import get_args

import pytest

import sentiboard
from sentiboard.data.soundness import faults
from sentiboard_builtins.datasets import banking77, nusax, revised_imdb, tweets

THREE = ("negative", "neutral", "positive")
# The folder of each corpus under the data folder, its module, and its factory's arguments.
CORPORA = {
    "tweets/arabic": (tweets, ["arabic"]),
    "tweets/english": (tweets, ["english"]),
    "tweets/german": (tweets, ["german"]),
    "nusax/english": (nusax, ["english"]),
    "nusax/indonesian": (nusax, ["indonesian"]),
    "revised_imdb/orig": (revised_imdb, ["orig"]),
    "revised_imdb/new": (revised_imdb, ["new"]),
    "banking77": (banking77, []),
}
SIZES = {
    tweets: [1839, 324, 870],
    nusax: [500, 100, 400],
    revised_imdb: [1707, 245, 488],
    banking77: [10_003, 3080],
}


def load(folder):
    module, arguments = CORPORA[folder]
    factory = getattr(module, folder.partition("/")[0])
    return factory(*arguments)


def names_under(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != ".download.lock"]
    return sorted(path.relative_to(folder).as_posix() for path in files)


@pytest.fixture
def publisher(monkeypatch, tmp_path):
    """Serve the folder `published` in the publishers' place, and get the list of requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.removeprefix("/")
            requests.append(name)
            content = (tmp_path / "published" / name).read_bytes()
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        for module in SIZES:
            name = module.__name__.rpartition(".")[2]
            monkeypatch.setattr(module, "_ADDRESS", f"http://127.0.0.1:{server.server_port}/{name}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield requests
        server.shutdown()


@pytest.fixture
def publish(real_data, monkeypatch, tmp_path):
    """Put a corpus's real files on the server, and leave the data folder empty."""

    def publish(folder):
        source = real_data(folder) / folder
        shutil.copytree(source, Path("published", folder), copy_function=shutil.copyfile)
        monkeypatch.setenv("SENTIBOARD_DATA", str(tmp_path / "data"))

    return publish


@pytest.mark.parametrize("folder", CORPORA)
def test_real_files_pass_their_checksums_and_make_a_sound_dataset(publisher, publish, folder):
    publish(folder)
    dataset = load(folder)
    assert sorted(publisher) == names_under(Path("data")) == names_under(Path("published"))
    module, _ = CORPORA[folder]
    assert [len(split) for split in dataset.splits.values()] == SIZES[module]
    assert list(faults(dataset)) == []
    assert dataset.remarks == ()
    texts = [text for split in dataset.splits.values() for text in split.texts]
    assert [text for text in texts if re.search(r'\\u[0-9a-f]{4}|&amp;|\\"', text)] == []


def test_a_partial_set_is_completed_and_a_namesake_is_ignored(publisher, publish, write):
    publish("banking77")
    write("data/train.csv", "text,category\nmy own,file\n")
    Path("data/banking77").mkdir()
    shutil.copyfile("published/banking77/test.csv", "data/banking77/test.csv")
    assert len(banking77.banking77().classes) == 77
    assert publisher == ["banking77/train.csv"]


def test_a_file_with_the_wrong_checksum_is_not_kept(publisher, write):
    write("published/nusax/ngaju/train.csv", "id,text,label\n1,altered,neutral\n")
    with pytest.raises(sentiboard.InputError, match="does not match"):
        nusax.nusax("ngaju")
    assert names_under(Path("data")) == []


@pytest.mark.parametrize(
    ("module", "choices", "files_each"),
    [
        (tweets, tweets.Language, 6),
        (nusax, nusax.Language, 3),
        (revised_imdb, revised_imdb.Version, 3),
    ],
)
def test_each_language_or_version_has_its_own_files(module, choices, files_each):
    for choice in get_args(choices):
        folders = [Path(file.target).parent.name for file in module.downloads(choice)]
        assert folders == [choice] * files_each


@pytest.mark.parametrize(
    ("spec", "folder"), [("nusax", "nusax/english"), ("nusax(language=ngaju)", "nusax/ngaju")]
)
def test_fetch_needs_only_the_files_of_the_asked_language(write, spec, folder):
    files = [write(f"data/{folder}/{split}.csv", "unread") for split in ("train", "valid", "test")]
    assert sentiboard.fetch(dataset=spec, systems=["majority"]) == files


def test_a_wrong_language_is_refused_before_any_download(cli):
    message = cli("run", "--dataset", "tweets(language=germen)", status=2).stderr
    assert "german" in message
    assert "Downloading" not in message
    assert not Path("data").exists()


def test_the_list_gives_credit_and_licence(cli):
    overview = cli("list").stdout
    assert re.search(r"tweets .*Barbieri et al. 2022.*Twitter's terms", overview)
    assert re.search(r"nusax .*Winata et al. 2023; CC BY-SA 4.0", overview)
    assert re.search(r"revised_imdb .*Kaushik et al. 2020; Apache-2.0", overview)
    assert re.search(r"banking77 .*Casanueva et al. 2020; CC BY 4.0", overview)


def write_tweets(write, texts, labels):
    for split in ("train", "val", "test"):
        write(f"data/tweets/english/{split}_text.txt", texts)
        write(f"data/tweets/english/{split}_labels.txt", labels)


@pytest.mark.parametrize(
    ("line", "text"),
    [
        (r"it\u2019s fine\u002c \ud83d\ude00 ", "it\u2019s fine, \U0001f600"),
        (r"this&nothing &amp; &lt;3 \o/ \n", r"this&nothing & <3 \o/ \n"),
        ('"one, ""two"""', 'one, "two"'),
        (r'"\""""one\"""" two"', '"one" two'),
        ('"no end, ""two"" ', 'no end, "two"'),
        ('@user no start, two"', "@user no start, two"),
    ],
)
def test_a_tweet_is_read_as_its_author_wrote_it(write, line, text):
    write_tweets(write, f"{line}\nplain", "0\n2")
    assert tweets.tweets().train.texts[0] == text


def test_quotes_stay_in_the_english_test_tweets(write):
    write_tweets(write, '"A saying"\nplain', "0\n2")
    assert tweets.tweets().test.texts[0] == '"A saying"'


def test_a_blank_tweet_does_not_shift_the_labels(write):
    write_tweets(write, "bad\n\ngood", "0\n1\n2")
    dataset = tweets.tweets()
    assert dataset.dev.texts == ("bad", "", "good")
    assert dataset.dev.labels == dataset.classes == THREE


@pytest.mark.parametrize(
    ("labels", "message"),
    [("0\n1\n2", "do not line up"), ("0", "do not line up"), ("0\n3", "line 2: the label '3'")],
)
def test_labels_that_do_not_fit_the_tweets_are_refused(write, labels, message):
    write_tweets(write, "bad\ngood", labels)
    with pytest.raises(sentiboard.InputError, match=message):
        tweets.tweets()


def test_a_nusax_review_has_one_id_and_label_in_every_language(real_data):
    real_data("nusax/english", "nusax/indonesian")
    english = nusax.nusax("english")
    indonesian = nusax.nusax("indonesian")
    assert english.classes == THREE
    assert len(set(english.test.ids)) == 400
    assert english.test.ids == indonesian.test.ids
    assert english.test.labels == indonesian.test.labels


def test_a_revised_review_loses_its_markup(write):
    rows = 'Sentiment\tText\nNegative\t"A ""dud"".<br />No \x96 no"\nPositive\tA \\n &amp; B\n'
    for split in ("train", "dev", "test"):
        write(f"data/revised_imdb/new/{split}.tsv", rows)
    dataset = revised_imdb.revised_imdb("new")
    assert dataset.test.texts == ('A "dud".\nNo \N{EN DASH} no', "A \\n & B")
    assert dataset.test.labels == dataset.classes == ("negative", "positive")
