import math
import socket
import subprocess
import sys

import numpy as np
import pytest

from tests.models.server import chat, failure, serve
from wilkins.errors import InputError, WilkinsError
from wilkins.models import load_embedder, load_model
from wilkins.models.endpoint import Endpoint
from wilkins.models.endpoint_verdicts import RETRIES, EndpointRespondent
from wilkins.models.verdicts import Prompt, Verdict, read_answer

HELLO = [{"role": "user", "content": "hello"}]
BROKEN_OFF = 200, {"choices": [{"message": {"content": "The"}, "finish_reason": "error"}]}


def verdict(server):
    return EndpointRespondent("m", server.url).verdicts([Prompt("is it?")])[0]


def test_importing_loads_no_model_library():
    code = "import sys, wilkins.key.oracle.grow; print({'torch', 'openai'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_server_without_a_key_answers_at_temperature_zero():
    with serve(lambda _: chat("hi")) as server:
        assert load_model("m", base_url=server.url).complete(HELLO, max_tokens=9) == "hi"
    [sent] = server.requests
    assert (sent["messages"], sent["temperature"], sent["max_tokens"]) == (HELLO, 0, 9)


@pytest.mark.parametrize("body", [{"choices": []}, {}, {"choices": [{}]}, chat(None)[1]])
def test_a_reply_without_text_is_none(body):
    with serve(lambda _: (200, body)) as server:
        assert load_model("m", base_url=server.url).complete(HELLO, max_tokens=9) is None


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        (failure(401, "bad key sk-secret-123"), "Check OPENAI_API_KEY"),
        (failure(404, "no such model"), "serves 'm'"),
        (failure(400, "Server is pinned to 'other'; requested 'm'."), "serves 'm'"),
        ((200, "<html>Welcome</html>"), "--base-url"),
    ],
)
def test_a_wrong_key_name_or_path_is_bad_input(reply, remedy, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret-123")
    with serve(lambda _: reply) as server, pytest.raises(InputError, match=remedy) as caught:
        load_model("m", base_url=server.url).complete(HELLO, max_tokens=9)
    assert [sent["key"] for sent in server.requests] == ["Bearer sk-secret-123"]
    assert "secret" not in str(caught.value)


def test_a_server_that_is_down_is_named_without_its_password():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}/v1"
        with pytest.raises(WilkinsError, match=f"Cannot reach http://{place}"):
            Endpoint("m", f"http://me:secret@{place}", retries=0).complete(HELLO, max_tokens=9)


@pytest.mark.parametrize("url", ["localhost:8000", "", "http://", "http://host:port/v1"])
def test_a_malformed_url_is_refused(url):
    with pytest.raises(InputError, match="--base-url"):
        load_model("m", base_url=url)


def test_a_server_that_wants_the_newer_limit_field_gets_it():
    def reply(request):
        return failure(400, "Use 'max_completion_tokens'") if "max_tokens" in request else chat("a")

    with serve(reply) as server:
        model = load_model("m", base_url=server.url)
        assert [model.complete(HELLO, max_tokens=9) for _ in range(2)] == ["a", "a"]
    assert [sent.get("max_completion_tokens") for sent in server.requests] == [None, 9, 9]


def test_embeddings_are_unit_rows_in_the_order_of_the_texts():
    def reply(request):
        rows = [{"index": k, "embedding": [int(t), 1]} for k, t in enumerate(request["input"])]
        return 200, {"data": rows[::-1]}

    with serve(reply) as server:
        rows = load_embedder("m", base_url=server.url).embed([str(n) for n in range(70)])
    assert rows.dtype == np.float32
    assert np.allclose(np.linalg.norm(rows, axis=1), 1)
    assert np.allclose(rows[:, 0] / rows[:, 1], range(70))


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Yes.", True),
        ("**NO**", False),
        ("Not yes", False),
        ("y e s, no", True),
        ("Its eyes", True),
        ("An otter? Yes", False),
        ("是", None),
    ],
)
def test_the_first_of_yes_and_no_among_the_letters_wins(text, answer):
    assert read_answer(text) is answer


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (chat("Yes", {"Yes": -0.5, "yes": -0.75, "No": -1.0, " no": -3.0}), Verdict(True, 0.5)),
        (chat("No.", {"No": -0.25, "no": -4.25}), Verdict(False, 4.0)),
        (chat("Yes", {"Yes": -0.5}), Verdict(True, math.inf)),
        (chat("Yes"), Verdict(True, math.inf)),
        (chat("Maybe"), Verdict(False, math.inf)),
    ],
)
def test_logprobs_give_the_margin_and_text_the_answer(reply, expected):
    with serve(lambda _: reply) as server:
        assert verdict(server) == expected
    assert server.requests[0]["messages"] == [{"role": "user", "content": "is it?"}]


@pytest.mark.parametrize(("status", "tries"), [(422, 1), (500, 1 + RETRIES)])
def test_a_server_that_refuses_logprobs_is_asked_for_them_once(status, tries):
    with serve(lambda sent: failure(status) if "logprobs" in sent else chat("yes")) as server:
        verdicts = EndpointRespondent("m", server.url).verdicts([Prompt("a"), Prompt("b")])
    assert verdicts == [Verdict(True)] * 2
    assert ["logprobs" in sent for sent in server.requests] == [True] * tries + [False] * 2


def test_replies_with_neither_word_are_pointed_out(caplog):
    with serve(lambda _: chat("是")) as server:
        EndpointRespondent("m", server.url).verdicts([Prompt("a")] * 12)
    assert [record.message.count("'是'") for record in caplog.records] == [1, 1]


def test_rate_limits_and_outages_are_ridden_out():
    replies = iter([failure(429), failure(503), chat(None), failure(500), chat("yes")])
    with serve(lambda _: next(replies)) as server:
        assert verdict(server).yes


@pytest.mark.parametrize(
    "reply",
    [failure(429), failure(500), failure(400), chat(""), chat("<think>No"), BROKEN_OFF, (200, {})],
)
def test_a_lasting_failure_is_an_error_and_never_a_no(reply):
    with serve(lambda _: reply) as server, pytest.raises(WilkinsError, match=server.url):
        verdict(server)
    assert 2 <= len(server.requests) <= 2 * (1 + RETRIES)
