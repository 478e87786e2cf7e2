"""An imported version in a running server, and through the command line and the client."""

import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import graphs
from graphs import EXPORTS
from helpers import ROOT, Server, encoded, is_running, numerant, on_paper, wait_for
from numerant import Classifier, Client, limits
from numerant.errors import InvalidModel
from numerant.registry.versions import SHIPPED, digest

WEAK, STRONG = EXPORTS / "sklearn-logistic.onnx", EXPORTS / "pytorch-example.onnx"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("importing"), "--no-worker") as running:
        yield running


def upload(server, name, file, **parts):
    content = file if isinstance(file, bytes) else file.read_bytes()
    return server.post(f"/models/{name}/versions", files={"file": content}, data=parts)


def sandboxes(server):
    children = psutil.Process(server.process.pid).children(recursive=True)
    return {each for each in children if is_running(each) and "sandbox_child" in " ".join(each.cmdline())}


def test_it_is_a_version_like_any_other_but_without_provenance(server):
    reply = upload(server, "theirs", STRONG)
    card = server.get(reply.headers["location"]).json()

    said = {"promoted": True, "reason": reply.json()["reason"]}
    assert (reply.status_code, reply.json()) == (
        201,
        card | said | {"verdict": said | {"outcome": "first", "evidence": None}},
    )
    assert (card["format"], card["recipe"], card["seed"], card["curves"]["epoch"]) == (3, None, None, [])
    assert card["files"]["model.onnx"] == digest(STRONG.read_bytes())
    answer = server.post("/predict?model=theirs", content=(ROOT / "examples" / "seven.jpg").read_bytes()).json()
    assert (answer["digit"], answer["version"]) == (7, card["version"])
    assert server.get("/metrics?model=theirs").json()["accuracy"] == card["evaluation"]["accuracy"] > 0.95
    assert server.get("/metrics?model=theirs&dataset=digits").json()["samples"] == 1797
    assert len(server.get("/metrics/misread?model=theirs").json()) == round(
        card["evaluation"]["samples"] * (1 - card["evaluation"]["accuracy"])
    )
    plots = ("confusion", "misread", "lambda", "curves", "weights")
    statuses = [server.get(f"/metrics/plots/{name}.png?model=theirs").status_code for name in plots]
    assert statuses == [200, 200, 200, 404, 404]
    refused = server.post("/train", json={"base": "fine-tune", "parent": "theirs", "dataset": "mnist"})
    assert "not trained here" in refused.json()["detail"]


def test_the_gate_lets_in_only_a_better_one_and_rollback_returns(server):
    first, better, worse = (upload(server, "gated", file).json() for file in (WEAK, STRONG, WEAK))

    assert [each["promoted"] for each in (first, better, worse)] == [True, True, False]
    assert "worse than the live version" in worse["reason"]
    assert server.get("/models/gated").json()["live"] == better["version"]
    assert server.post("/models/gated/rollback").json()["live"] == first["version"]
    assert upload(server, "gated", WEAK, promote="always").json()["promoted"]
    assert not upload(server, "gated", STRONG, promote="never").json()["promoted"]


def test_it_does_not_replace_a_shipped_model_that_is_better(server):
    assert [upload(server, name, STRONG).json()["promoted"] for name in ("digits28", "digits8", "numbers")] == [
        False
    ] * 3


def test_an_export_of_our_own_comes_back_in(server, ten):
    card = upload(server, "returned", max(SHIPPED.glob("digits28/*/model.onnx"))).json()

    assert (card["tensors"]["scale"], card["tensors"]["scores"]) == ([0, 255], "probabilities")
    assert server.post("/predict?model=returned", content=ten[3].tobytes()).json()["status"] == "ok"


@pytest.mark.parametrize(("harm", "cause"), [("loop", "too slow"), ("memory", "1,024 MB")])
def test_a_file_that_turns_bad_on_one_picture_harms_only_itself(server, ten, harm, cause):
    assert upload(server, harm, graphs.harmful(harm)).status_code == 201

    def ask(picture, model=harm):
        return server.post(f"/predict?model={model}", content=picture.tobytes())

    assert ask(ten[2]).json()["digit"] == 2
    with ThreadPoolExecutor() as pool:
        sprung = pool.submit(ask, graphs.springing(ten[2]))
        others = [ask(ten[5], "digits28").json()["digit"] for _ in range(20)]

    assert others == [5] * 20
    assert sprung.result().status_code == 409
    assert cause in sprung.result().json()["detail"]
    assert server.get("/readyz").status_code == 200
    wait_for(lambda: ask(ten[2]).json().get("digit") == 2)


def test_scores_that_are_not_numbers_are_never_ok(server, ten):
    upload(server, "nan", graphs.harmful("nan"))

    answer = server.post("/predict?model=nan", content=graphs.springing(ten[2]).tobytes()).json()

    assert (answer["status"], answer["probabilities"]) == ("uncertain", [0.1] * 10)


def test_its_process_is_replaced_when_killed_and_ends_with_the_model(server, ten):
    before = sandboxes(server)
    upload(server, "mortal", WEAK)
    server.post("/predict?model=mortal", content=ten[1].tobytes())
    (first,) = sandboxes(server) - before

    first.kill()
    wait_for(lambda: not is_running(first))

    assert server.post("/predict?model=mortal", content=ten[1].tobytes()).json()["digit"] == 1
    (second,) = sandboxes(server) - before
    assert server.delete("/models/mortal").status_code == 204
    wait_for(lambda: not is_running(second), 10)


def test_a_model_that_hangs_holds_up_no_other_and_its_callers_each_get_their_own_answer(server, ten):
    before = sandboxes(server)
    upload(server, "hanging", STRONG)
    photos = [encoded(on_paper(digit), "BMP") for digit in ten]  # which are decoded in threads that all models share

    def ask(model, body):
        return server.post(f"/predict?model={model}", content=body, timeout=30).json()["digit"]

    ask("hanging", photos[0])
    (process,) = sandboxes(server) - before
    with ThreadPoolExecutor(20) as pool:
        process.suspend()
        try:
            waiting = [pool.submit(ask, "hanging", body) for body in [*photos, *map(bytes, ten)]]
            assert [ask("digits28", photo) for photo in photos] == list(range(10))
            assert not any(call.done() for call in waiting)
        finally:
            process.resume()

    assert [call.result() for call in waiting] == [*range(10), *range(10)]


def test_bad_requests_are_told_why(server):
    replies = [
        (upload(server, "bad", b"hello"), 422, "not an ONNX file"),
        (upload(server, "Bad", WEAK), 422, "name"),
        (upload(server, "bad", WEAK, scale="255"), 422, "0..255"),
        (upload(server, "bad", WEAK, scale="255..0"), 422, "Check the scale"),
        (upload(server, "bad", WEAK, promote="soon"), 422, "if_better"),
        (upload(server, "bad", WEAK, scales="0..1"), 422, "scales"),
        (server.post("/models/bad/versions", content=WEAK.read_bytes()), 422, "multipart"),
        (server.post("/models/bad/versions", files={"file": b"x"}, headers={"Origin": "http://a.test"}), 403, "origin"),
    ]

    for reply, status, words in replies:
        assert (reply.status_code, words in reply.json()["detail"]) == (status, True), reply.text
    assert server.get("/models/bad").status_code == 404


def test_too_large_a_file_is_refused_before_it_is_sent(server):
    head = "POST /models/big/versions HTTP/1.1\r\nHost: localhost\r\nContent-Type: multipart/form-data; boundary=x\r\n"
    with socket.create_connection(("127.0.0.1", server.port), 20) as connection:
        connection.sendall(f"{head}Content-Length: {2 * limits.IMPORTED_BYTES}\r\n\r\n".encode())

        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_the_client_imports(server, ten):
    with Client(server.url, model="by-client") as client:
        card = client.import_model("by-client", WEAK, scale=(0, 1.0))

        assert (card["promoted"], client.predict(ten[6]).version) == (True, card["version"])
        with pytest.raises(InvalidModel, match="not an ONNX file"):
            client.import_model("by-client", b"hello")


def test_the_command_imports_and_no_process_outlives_a_killed_server(home, settings, ten):
    printed = numerant(home, "models", "import", "theirs", STRONG, "--scale", "-0.42..2.82").stdout
    refused = numerant(home, "models", "import", "theirs", EXPORTS / "make.py", check=False)

    assert "Live. It is the first version" in printed
    assert "from -0.42 to 2.82" in printed
    assert (refused.returncode, "not an ONNX file" in refused.stderr) == (1, True)
    assert Classifier("theirs", settings=settings).predict(ten[8]).digit == 8
    with Server(home, "--no-worker", digits28_model="theirs") as server:
        assert server.post("/predict", content=ten[8].tobytes()).json()["model"] == "theirs"
        assert sandboxes(server)
        server.stop(signal.SIGKILL)  # which waits for every descendant to end
