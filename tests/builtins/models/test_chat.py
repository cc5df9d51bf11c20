"""`chat` against a small server on loopback, which can be told to misbehave."""

import json
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import requests

import sentiboard
from saved_models import saved_and_restored
from sentiboard import InputError, RunError
from sentiboard.folders import cache_root
from sentiboard.testing import assert_conforms
from sentiboard_builtins.language import server as server_module
from sentiboard_builtins.language.answers import class_in
from sentiboard_builtins.language.kept_replies import replies_folder
from sentiboard_builtins.models.chat import Chat

KEY = "sk-made-up-for-this-test"
CLASSES = ("negative", "neutral", "positive")
TEXTS = [f"good {number}" for number in range(12)]


class Server(ThreadingHTTPServer):
    """It knows "good" and "bad". Each of its `faults` is a status and a body to send instead."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}/v1"
        self.faults = []
        self.received = []
        self.delay = 0
        self.in_flight = 0
        self.most_in_flight = 0
        self.lock = threading.Lock()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.received.append(request)
            server.authorization = self.headers["Authorization"]
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
            fault = server.faults.pop(0) if server.faults else None
        time.sleep(server.delay)
        with server.lock:
            server.in_flight -= 1
        text = request["messages"][-1]["content"]
        answer = "Positive." if "good" in text else "negative" if "bad" in text else "Who knows?"
        usage = {"prompt_tokens": 10, "completion_tokens": 2}
        status, body = fault or (200, completion(answer) | {"usage": usage})
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


def completion(content, finish_reason="stop"):
    return {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}


@pytest.fixture(autouse=True)
def no_server_of_the_users(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SENTIBOARD_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def server(monkeypatch):
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", server.address)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield server
        server.shutdown()


def fitted(name="tiny", **options):
    return Chat(name, classes=CLASSES, **options).fit(["bad", "so so", "good"], [0, 1, 2])


def files_with(secret):
    files = [path for path in Path().rglob("*") if path.is_file()]
    return [path for path in files if secret.encode() in path.read_bytes()]


@pytest.mark.parametrize("address", [None, " ", "localhost:8000", "http://", "http://a:secret"])
def test_there_is_no_default_address(address, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    if address:
        monkeypatch.setenv("OPENAI_BASE_URL", address)
    for step in (Chat("tiny").pinned, fitted):
        with pytest.raises(InputError, match="set OPENAI_BASE_URL") as refusal:
            step()
        assert "secret" not in str(refusal.value)


def test_above_a_temperature_of_zero_each_seed_asks_for_itself(server):
    for seed in (0, 1, 1):
        model = fitted(temperature=0.7, random_state=seed)
        model.predict(["good"])
    assert [request["seed"] for request in server.received] == [0, 1]
    assert model.uses_seed


def test_a_saved_model_keeps_its_shots_and_neither_address_nor_key(server):
    model = fitted(shots=3)
    assert saved_and_restored(model, CLASSES).predict(["good"]) == [2]
    assert server.received[-1]["messages"] == model.prompts_.messages("good")
    contents = Path("saved/model.json").read_text()
    assert KEY not in contents
    assert "127.0.0.1" not in contents


def test_it_asks_once_for_each_prompt_and_counts_what_that_costs(server):
    texts = ["good", "bad", "{hm}", "good", "hm " * 1000 + "good"]
    for seed in (0, 1):
        model = fitted(random_state=seed)
        assert model.predict(texts) == [2, 0, -1, 2, -1]
        assert model.usage_ == {"requests": 4, "prompt tokens": 40, "reply tokens": 8}
        assert len(server.received) == 4
    assert server.authorization == f"Bearer {KEY}"
    assert server.received[0].keys() == {
        "model",
        "messages",
        "max_completion_tokens",
        "temperature",
    }
    assert KEY.encode() not in pickle.dumps(model)

    fitted(shots=3, temperature=None, reply_tokens=None).predict(["good"])
    assert server.received[-1].keys() == {"model", "messages"}
    assert len(server.received[-1]["messages"]) == 7
    fitted("another").predict(["good"])
    assert len(server.received) == 6


def test_two_servers_share_nothing(server, monkeypatch):
    pins = Chat("tiny").pinned()
    model = fitted(**pins)
    assert model.pinned() == {}
    model.predict(["good"])
    monkeypatch.setenv("OPENAI_BASE_URL", server.address.replace("v1", "other/v1"))
    monkeypatch.delenv("OPENAI_API_KEY")  # which a server need not ask for
    assert Chat("tiny").pinned() != pins
    with pytest.raises(InputError, match="another address"):
        model.predict(["good"])
    fitted().predict(["good"])
    assert len(server.received) == 2


def test_rate_limits_and_server_errors_are_tried_again(server):
    server.faults = [(429, {}), (500, "oops"), (503, {})]
    model = fitted()
    assert model.predict(["good"]) == [2]
    assert (len(server.received), model.usage_["requests"]) == (4, 1)


def test_replies_outlast_a_failure_cleaning_and_a_half_written_file(server):
    server.faults = [None] * 5 + [(500, {})] * 100
    with pytest.raises(RunError, match="the replies so far are kept"):
        fitted(concurrency=1).predict(TEXTS)
    assert len(server.received) <= 5 + 2 * 9, "it gives up, and does not try every text"
    sentiboard.clean(cache=True)
    assert replies_folder().parent == cache_root()
    damaged, *whole = replies_folder().glob("*/*.json")
    damaged.write_bytes(damaged.read_bytes()[:20])
    server.faults, server.received = [], []
    assert fitted().predict(TEXTS) == [2] * 12
    assert (len(whole), len(server.received)) == (4, 8)


def test_fits_side_by_side_share_their_replies_and_the_cap_on_requests(server):
    server.delay = 0.03
    jobs = [TEXTS[:6], TEXTS[:6], TEXTS[6:]]
    with ThreadPoolExecutor(3) as threads:
        answers = list(threads.map(lambda texts: fitted(concurrency=2).predict(texts), jobs))
    assert answers == [[2] * 6] * 3
    assert len(server.received) == 12
    assert server.most_in_flight <= 2


@pytest.mark.parametrize(
    ("fault", "kind", "message"),
    [
        ((401, {"error": {"message": f"Wrong key {KEY[:-4]}"}}), InputError, "OPENAI_API_KEY"),
        ((400, {"error": {"message": f"Too long for {KEY}"}}), InputError, "Too long for"),
        ((404, {}), InputError, "check the model's name"),
        ((200, "<html>"), RunError, "no chat completion"),
        ((200, {"choices": []}), RunError, "no chat completion"),
    ],
)
def test_a_fault_is_explained_without_the_key_and_is_not_kept(server, fault, kind, message):
    server.faults = [fault]
    with pytest.raises(kind, match=message) as failure:
        fitted().predict(["good"])
    assert KEY[:-4] not in "".join(traceback.format_exception(failure.value))
    assert fitted().predict(["good"]) == [2]


def test_a_server_that_has_stopped_is_named(server, monkeypatch):
    monkeypatch.setattr(server_module, "_RETRIES", 0)
    server.shutdown()
    server.server_close()
    with pytest.raises(RunError, match="does not answer"):
        fitted().predict(["good"])


def test_a_key_that_cannot_be_sent_is_refused(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\nmore")
    with pytest.raises(InputError, match="copy it again"):
        Chat("tiny").pinned()


def test_odd_replies_are_wrong_and_remarked_on(server):
    server.faults = [(200, completion(None)), (200, completion(f"Your key {KEY}", "length"))]
    model = fitted()
    assert model.predict(TEXTS[:2]) == [-1, -1]
    assert model.usage_ == {"requests": 2}
    assert "cut short" in model.remarks_[0]
    assert "did not count the tokens" in model.remarks_[1]
    assert files_with(KEY) == []


def test_a_reply_counts_only_if_it_plainly_is_one_class():
    names = ["negative", "positive", "very positive", "not spam", "spam", "sci.med", "अच्छा"]
    meanings = {
        "positive": [
            "Positive.",
            " **POSITIVE**\n",
            '{"label": "positive"}',
            "The sentiment of this text is positive.",
            "Positive, since it does not complain.",
            "Class: positive\nThe text is very happy, and so positive",
            "<think>Negative? No.</think> positive",
        ],
        "very positive": ["very positive", "Very_Positive!", "very-positive"],
        "not spam": ["Not spam."],
        "sci.med": ["sci.med"],
        "अच्छा": ["अच्छा।"],
        None: [
            "",
            "not positive",
            "It isn't positive",
            "nicht positive",
            "non-negative",
            "very negative",
            "positively",
            "Positive is wrong",
            "positive or negative",
            "Positive. Or perhaps very positive.",
            "negative, positive, very positive",
            "<think>positive",
            "अच्छी",
        ],
    }
    for name, replies in meanings.items():
        for reply in replies:
            assert class_in(reply, names) == (names.index(name) if name else -1), reply


@pytest.mark.long
def test_it_keeps_the_contract(server):
    assert_conforms("chat('tiny', shots=2)")


@pytest.mark.long
def test_a_killed_board_and_its_workers_never_pay_twice(server, cli):
    board = ["run", "--dataset", "toy(size=200)", "--system", "chat('tiny')", "--seeds", "3"]
    board += ["--jobs", "2"]
    refusal = cli(*board, "--system", "majority", status=2, OPENAI_BASE_URL="")
    assert "set OPENAI_BASE_URL" in refusal.stderr
    assert "requests" in cli(*board, "--dry-run").stdout
    assert not server.received
    assert not list(Path().glob("sentiboard-results/runs/*"))

    server.delay = 0.2
    with subprocess.Popen([sys.executable, "-m", "sentiboard", *board]) as process:
        while len(server.received) < 12 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    done = cli(*board)
    distinct = {json.dumps(request) for request in server.received}
    assert len(server.received) <= len(distinct) + 4, "only those in flight were lost"
    assert f"uses {len(distinct)} requests" in done.stdout
    assert "are no class, and count as wrong" in done.stdout
    assert "0 runs trained" in cli(*board).stderr
    assert (
        "3 runs would be" in cli(*board, "--dry-run", OPENAI_BASE_URL=f"{server.address}2").stdout
    )
    assert files_with(KEY) == files_with(server.address) == []


@pytest.fixture
def real_server(hub, monkeypatch):
    """`transformers serve` on loopback, and the name of its model."""
    for module in ("fastapi", "uvicorn", "accelerate"):
        pytest.importorskip(module, reason="needs pip install 'transformers[serving]'")
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", name, "--device", "cpu"]
    command += ["--dtype", "float32", "--host", "127.0.0.1", "--port", str(port)]
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1")
    monkeypatch.setenv("no_proxy", os.environ.get("no_proxy", "") + ",127.0.0.1")
    with subprocess.Popen(command) as process:
        try:
            deadline = time.monotonic() + 300
            while not is_healthy(port):
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.5)
            yield name
        finally:
            process.kill()


def is_healthy(port):
    try:
        return requests.get(f"http://127.0.0.1:{port}/health", timeout=5).ok
    except requests.RequestException:
        return False


@pytest.mark.long
def test_a_real_server_answers(real_server):
    model = Chat(real_server, shots=4, classes=("negative", "positive"))
    model.fit(["I hated it.", "I loved it.", "Awful.", "Great fun."], [0, 1, 0, 1])
    answers = model.predict(["A dreadful, boring film.", "A wonderful film!"])
    assert set(answers) <= {0, 1}
    assert model.usage_["requests"] == 2
    assert model.usage_["prompt tokens"] > model.usage_["reply tokens"] > 0
