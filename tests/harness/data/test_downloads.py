import gzip
import hashlib
import io
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from sentiboard import Archive, Download, InputError

TEXT = b"good one\nbad two\n"


def zipped(name="inner/notes.txt"):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, TEXT)
        archive.writestr("unwanted.txt", "")
    return buffer.getvalue()


def tarred():
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        for name in ("top/pos/1.txt", "top/positive/2.txt"):
            (entry := tarfile.TarInfo(name)).size = len(TEXT)
            archive.addfile(entry, io.BytesIO(TEXT))
    return buffer.getvalue()


@pytest.fixture
def serve():
    """Put bytes on a loopback server, and get the `Archive` that describes them."""
    files, requests = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            content, length = files[self.path]
            self.send_response(404 if content is None else 200)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(content or b"")

        def log_message(self, *_):
            pass

    def serve(name, content, member=None, damage=lambda content: content, checksum=True):
        files[f"/{name}"] = damage(content), len(content)
        sha256 = f"sha256:{hashlib.sha256(content).hexdigest()}" if checksum else None
        return Archive(f"http://127.0.0.1:{server.server_port}/{name}", sha256, member)

    serve.requests = requests
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield serve
        server.shutdown()


def visible_files():
    return [path for path in Path("data").rglob("*") if path.name != ".download.lock"]


@pytest.mark.parametrize(
    ("name", "content", "member"),
    [("a.txt", TEXT, None), ("a.gz", gzip.compress(TEXT), None), ("a.zip", zipped(), "notes.txt")],
    ids=["plain", "gzip", "zip"],
)
def test_a_file_is_fetched_once_with_a_progress_bar(serve, capfd, name, content, member):
    download = Download("mine/notes.txt", [serve(name, content, member)])
    assert download.fetch() == download.fetch() == Path("data/mine/notes.txt").absolute()
    assert (download.fetch().read_bytes(), len(serve.requests)) == (TEXT, 1)
    assert "100%" in capfd.readouterr().err


def test_a_folder_is_taken_from_a_tar(serve):
    folder = Download("top/pos", [serve("a.tar.gz", tarred(), "top/pos")]).fetch()
    assert [path.name for path in folder.parent.rglob("*.txt")] == ["1.txt"]


def test_a_file_or_archive_already_there_is_used_as_it_is(serve, write):
    archives = [serve("a.zip", zipped(), "notes.txt")]
    write("data/mine.txt", "my own")
    assert Download("mine.txt", archives).fetch().read_text() == "my own"
    Path("data/a.zip").write_bytes(zipped("notes.txt"))
    assert Download("other.txt", archives).fetch().read_bytes() == TEXT
    assert serve.requests == []


def test_a_plain_file_is_not_mistaken_for_another_of_its_name(serve, write):
    unrelated = write("data/train.csv", "my own")
    for name in ("first", "second"):
        download = Download(f"{name}/train.csv", [serve(f"{name}/train.csv", name.encode())])
        assert download.fetch().read_text() == name
    assert unrelated.read_text() == "my own"


def test_a_plain_file_that_is_altered_leaves_nothing_and_has_one_place_to_go(serve):
    altered = serve("train.csv", TEXT, damage=lambda content: content[::-1])
    with pytest.raises(InputError, match="does not match") as refusal:
        Download("mine/train.csv", [altered]).fetch()
    assert visible_files() == []
    assert f"Put it at {Path('data/mine/train.csv').absolute()}. " in str(refusal.value)


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda content: content[:-9], "IncompleteRead"),
        (lambda content: content[::-1], "does not match"),
        (lambda content: None, "404"),
    ],
    ids=["cut short", "altered", "gone"],
)
def test_a_broken_download_leaves_nothing_and_a_mirror_is_tried(serve, damage, reason):
    broken = serve("a.zip", zipped(), "notes.txt", damage)
    with pytest.raises(InputError, match=reason):
        Download("notes.txt", [broken]).fetch()
    assert visible_files() == []
    assert Download("notes.txt", [broken, serve("b.txt", TEXT)]).fetch().read_bytes() == TEXT


def test_without_a_checksum_the_lines_are_checked(serve):
    page = serve("a.txt", b"<html>Please sign in</html>", checksum=False)
    with pytest.raises(InputError, match="line 1 is not in the expected format"):
        Download("notes.txt", [page], line_pattern="(good|bad) ").fetch()
    assert visible_files() == []


def test_a_data_folder_that_cannot_be_written_sends_downloads_to_the_cache(serve, monkeypatch):
    Path("data").write_text("a file is in the way, even for root")
    monkeypatch.setenv("SENTIBOARD_CACHE", "cache")
    found = Download("notes.txt", [serve("a.txt", TEXT)]).fetch()
    assert found == Path("cache/downloads/notes.txt").absolute()


def test_without_a_network_the_message_says_what_to_put_where(cli):
    message = cli("fetch", "sst3", "--only", "majority", status=2).stderr
    assert "no connection" in message
    assert f"Put it at {Path('data/trees/train.txt').absolute()}" in message
    assert "or put trainDevTestTrees_PTB.zip in" in message


def test_fetch_gets_what_a_plugin_declares(serve, cli, write):
    plugin = write(
        "remote.py",
        f"""
        import sentiboard
        from sentiboard import Archive

        @sentiboard.depends_on(sentiboard.Download("notes.txt", [{serve("a.txt", TEXT)!r}]))
        def remote():
            raise AssertionError("fetching should not load it")

        @sentiboard.hookimpl
        def sentiboard_datasets():
            return {{"remote": remote}}
        """,
    )
    done = cli("fetch", "--plugin", plugin, "--dataset", "remote", "--system", "majority")
    assert Path(done.stdout.strip()).read_bytes() == TEXT
