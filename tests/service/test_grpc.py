import asyncio
import re
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
import tritonclient.grpc as triton
from tritonclient.grpc import service_pb2, service_pb2_grpc

from helpers import ROOT, Process, Server, copy_version, numerant, registry_at, wait_for
from numerant import limits
from numerant_service.http.v2.call_batcher import CallBatcher
from numerant_service.http.v2.grpc_server import INFER, SLOW_MESSAGES

Code = grpc.StatusCode


class GrpcServer(Server):
    def __init__(self, home, *arguments, **settings):
        super().__init__(home, "--no-worker", "--grpc-port", "0", *arguments, **settings)
        self.address = re.search(r"gRPC is at (\S+)", self.log.read_text())[1]
        self.client, self.channel = triton.InferenceServerClient(self.address), grpc.insecure_channel(self.address)
        self.stub = service_pb2_grpc.GRPCInferenceServiceStub(self.channel)

    def __exit__(self, *_):
        self.client.close()
        self.channel.close()
        self.stop()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with GrpcServer(tmp_path_factory.mktemp("grpc")) as running:
        yield running


def tensor(array, datatype="UINT8"):
    return [triton.InferInput("pixels", list(array.shape), datatype).set_data_from_numpy(array)]


def request(image, model="digits28", datatype="UINT8", shape=(1, 28, 28), **fields):
    inputs = [{"name": "x", "datatype": datatype, "shape": shape}]
    fields = {"model_name": model, "inputs": inputs, "raw_input_contents": [bytes(image)], **fields}
    return service_pb2.ModelInferRequest(**fields)


def failure(call, *arguments, **options):
    with pytest.raises(grpc.RpcError) as caught:
        call(*arguments, **options)
    return caught.value.code(), caught.value.details()


def stalled(server, until):
    """A call whose message never comes."""

    def messages():
        until.wait()
        yield from ()

    return server.channel.stream_unary(INFER).future(messages())


def test_health_and_metadata_are_those_of_rest(server):
    client, rest = server.client, server.get("/v2/models/digits28").json()

    assert client.is_server_live() and client.is_server_ready()
    assert client.is_model_ready("digits28", rest["versions"][0])
    assert client.get_server_metadata(as_json=True) == server.get("/v2").json()
    metadata = client.get_model_metadata("digits28")
    assert (metadata.platform, metadata.versions, metadata.inputs[0].shape) == (
        "onnx_onnxv1",
        rest["versions"],
        [-1, 28, 28],
    )
    assert [(each.name, each.datatype, each.shape) for each in metadata.outputs] == [
        (each["name"], each["datatype"], each["shape"]) for each in rest["outputs"]
    ]
    assert not client.is_model_ready("absent") and not client.is_model_ready("digits28", "absent")
    assert failure(server.stub.ModelMetadata, service_pb2.ModelMetadataRequest(name="absent"))[0] == Code.NOT_FOUND


@pytest.mark.parametrize("count", [1, 11])
@pytest.mark.parametrize(("datatype", "dtype"), [("UINT8", np.uint8), ("FP16", np.float16), ("INT64", np.int64)])
def test_inference_gives_what_predict_gives(server, ten, count, datatype, dtype):
    images = np.array([*(255 - image for image in ten), ten[0] * 0], dtype)[:count]
    alone = server.post("/predict", content=ten[0].tobytes()).json()

    result = server.client.infer("digits28", tensor(images, datatype), request_id="7")

    assert result.as_numpy("digit").tolist() == [*range(10), -1][:count]
    assert result.as_numpy("status").tolist() == ([b"ok"] * 10 + [b"blank"])[:count]
    np.testing.assert_allclose(result.as_numpy("probabilities")[0], alone["probabilities"], atol=1e-4)
    assert (result.get_response().id, result.get_response().model_version) == ("7", alone["version"])


@pytest.mark.parametrize(
    ("datatype", "field"), [("UINT8", "uint"), ("INT32", "int"), ("FP32", "fp32"), ("FP64", "fp64")]
)
def test_values_that_come_unpacked_go_back_unpacked(server, ten, datatype, field):
    values = {f"{field}_contents": np.ravel(ten[3:5]).tolist()}
    inputs = [{"name": "x", "datatype": datatype, "shape": [2, 784], "contents": values}]
    outputs = [{"name": "status"}, {"name": "digit"}]

    reply = server.stub.ModelInfer(service_pb2.ModelInferRequest(model_name="digits28", inputs=inputs, outputs=outputs))

    status, digit = (output.contents for output in reply.outputs)
    assert (digit.int64_contents, status.bytes_contents, reply.raw_output_contents) == ([3, 4], [b"ok", b"ok"], [])


def test_files_of_whole_numbers_are_read_under_rules(server):
    files = np.array([(ROOT / "examples" / name).read_bytes() for name in ("number.jpg", "seven.jpg")], object)
    expected = server.post("/read?max=10", content=files[0]).json()

    result = server.client.infer(
        "numbers", tensor(files, "BYTES"), parameters={"max": 10}, compression_algorithm="gzip"
    )

    assert result.as_numpy("text").tolist() == [expected["text"].encode(), b"7"]
    assert result.as_numpy("value").tolist() == [expected["value"], 7]
    assert result.as_numpy("status")[0].decode() == expected["status"] == "uncertain"


def test_the_threshold_is_a_parameter(server, ten):
    result = server.client.infer("digits28", tensor(ten[2][None]), parameters={"threshold": 1.0}, priority=1)

    assert result.as_numpy("status").tolist() == [b"uncertain"]


def test_calls_made_together_each_get_their_own_answer_and_are_counted(server, ten):
    def counted():
        series = rf'numerant_requests_total{{route="{INFER}",status="200"}} (\S+)'
        return float(re.search(series, server.get("/metrics/prometheus").text)[1])

    server.stub.ModelInfer(request(ten[0]))
    before, wanted = counted(), [{"name": "digit"}]

    calls = [server.stub.ModelInfer.future(request(ten[n % 10], outputs=wanted)) for n in range(200)]

    assert [call.result().raw_output_contents[0][0] for call in calls] == [n % 10 for n in range(200)]
    assert counted() == before + 200


def test_calls_a_few_turns_apart_go_on_in_one_turn():
    batcher, released = CallBatcher(), []

    async def call(number, arrived):
        for _ in range(7 * number):
            await asyncio.sleep(0)
        arrived.append(number)
        await batcher.join()
        released.append(len(arrived))

    async def main(arrived):
        await asyncio.gather(*(call(number, arrived) for number in range(40)))

    asyncio.run(main([]))

    assert released == [32] * 32 + [40] * 8


def test_a_canary_answers_the_calls_that_name_no_version(server, ten):
    registry = registry_at(server.home)
    live, canary = (copy_version(registry, "digits28", "tried") for _ in range(2))
    server.post("/models/tried/promote", json={"version": live})
    assert server.http.put("/models/tried/traffic", json={"canary": {"version": canary, "share": 1}}).is_success

    def answering(images, version=""):
        return server.client.infer("tried", tensor(np.array(images)), version).get_response().model_version

    assert [answering(ten[:1]), answering(ten), answering(ten[:1], live)] == [canary, canary, live]


def test_bad_calls_are_told_why(server, ten):
    image, invalid = ten[0], Code.INVALID_ARGUMENT
    cases = [
        (request(image, "absent"), Code.NOT_FOUND, "no model 'absent'"),
        (request(image, model_version="absent"), Code.NOT_FOUND, "no version"),
        (request(image, "../" * 9000), invalid, "name"),
        (request(bytes(783), shape=(1, 783)), invalid, "Got 783 values"),
        (request(image, datatype="FP32"), invalid, "needs another size"),
        (request(image, datatype="BF16"), invalid, "datatype 'BF16'"),
        (request(image, shape=(-1, -28, 28)), invalid, "each at least 1"),
        (request(image, shape=()), invalid, "1 to 5 sizes"),
        (request(image, shape=(1, 2**62, 2**62)), invalid, "needs another size"),
        (request(np.full(784, np.nan), datatype="FP64"), invalid, "NaN"),
        (request(image, raw_input_contents=[]), invalid, "Got 0 values"),
        (request(image, inputs=[]), invalid, "send one"),
        (request(image, datatype="BYTES", shape=[2]), invalid, "not 2 files"),
        (request(b"\2\0\0\0no", datatype="BYTES", shape=[1]), invalid, "2 bytes"),
        (request(image, outputs=[{"name": "logits"}]), invalid, "no output 'logits'"),
        (request(image, parameters={"threshold": {"double_param": 2}}), invalid, "parameters.threshold"),
        (request(image, parameters={"max": {"int64_param": 5}}), invalid, "parameters.max"),
        (request(image, outputs=[{}] * 200_000), Code.RESOURCE_EXHAUSTED, "besides its one input"),
        (
            request(image, inputs=[{"contents": {"bytes_contents": [bytes(2**24)]}}]),
            Code.RESOURCE_EXHAUSTED,
            "raw_input",
        ),
        (request(bytes(64 * 10_001), shape=(10_001, 64)), Code.RESOURCE_EXHAUSTED, "the limit is 10,000"),
    ]

    for message, code, words in cases:
        found = failure(server.stub.ModelInfer, message)
        assert (found[0], words in found[1]) == (code, True), found
    assert failure(server.channel.unary_unary(INFER), b"\xff\xff") == (
        invalid,
        "The message does not follow the protocol.",
    )
    assert failure(server.channel.stream_unary(INFER), iter([])) == (invalid, "The call has no message.")
    assert failure(server.stub.RepositoryIndex, service_pb2.RepositoryIndexRequest())[0] == Code.UNIMPLEMENTED
    assert "Traceback" not in server.log.read_text()


@pytest.mark.parametrize("compression", [grpc.Compression.NoCompression, grpc.Compression.Gzip])
def test_a_message_past_the_limit_on_bodies_is_refused(server, compression):
    message = request(bytes(limits.REQUEST_BYTES))

    assert failure(server.stub.ModelInfer, message, compression=compression)[0] == Code.RESOURCE_EXHAUSTED


def test_a_batch_above_grpcs_usual_limit_is_answered(server, ten):
    result = server.client.infer("digits28", tensor(np.array(ten * 70, np.float64), "FP64"))

    assert result.as_numpy("digit").tolist() == list(range(10)) * 70


def test_protected_predictions_need_a_key_before_the_message_is_read(home, ten):
    with GrpcServer(home, api_key="all-of-it", predict_key="only-this", protect_predictions=True) as server:
        infer, over = server.stub.ModelInfer, threading.Event()

        assert server.client.is_server_ready()
        assert failure(infer, request(ten[0]))[0] == Code.UNAUTHENTICATED
        assert failure(infer, request(ten[0]), metadata=[("authorization", "Bearer no")])[0] == Code.UNAUTHENTICATED
        assert stalled(server, over).code() == Code.UNAUTHENTICATED
        over.set()
        for key in ("all-of-it", "only-this"):
            result = server.client.infer("digits28", tensor(ten[5][None]), headers={"authorization": f"Bearer {key}"})
            assert result.as_numpy("digit").tolist() == [5]


def test_messages_that_stall_are_given_up_and_hold_up_nobody(home, ten):
    with GrpcServer(home, body_timeout=3) as server:
        over = threading.Event()
        calls = [stalled(server, over) for _ in range(SLOW_MESSAGES + 4)]

        assert server.client.infer("digits28", tensor(ten[5][None])).as_numpy("digit").tolist() == [5]
        codes = [call.code() for call in calls]
        over.set()

    assert (codes.count(Code.DEADLINE_EXCEEDED), codes.count(Code.UNAVAILABLE)) == (SLOW_MESSAGES, 4)


def test_several_processes_share_the_port_and_finish_their_calls_when_stopped(home, ten):
    with GrpcServer(home, "--workers", "2") as server, ThreadPoolExecutor() as pool:
        going = threading.Event()

        def messages():
            going.wait()
            yield request(ten[4], outputs=[{"name": "digit"}]).SerializeToString()

        call = server.channel.stream_unary(INFER).future(messages())
        server.stub.ModelInfer(request(ten[0]))  # behind it on the same connection, so it has now arrived
        stopping = pool.submit(server.stop, signal.SIGTERM)
        wait_for(lambda: not listens(server.address))
        going.set()

        assert service_pb2.ModelInferResponse.FromString(call.result()).raw_output_contents[0][0] == 4
        stopping.result()


def listens(address):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(address.rpartition(":")[2]))) == 0


def test_a_port_that_another_server_has_is_refused(server, home):
    done = numerant(home, "serve", "--port", "0", "--grpc-port", server.address.rpartition(":")[2], check=False)

    assert (done.returncode, "Choose another with --grpc-port" in done.stderr) == (1, True)


def test_only_grpc_needs_the_extra(home):
    without = [
        sys.executable,
        "-c",
        "import sys; sys.modules['grpc'] = None; from numerant_service.cli import main; main()",
    ]

    with Server(home, "--no-worker", command=without) as server:
        assert server.get("/v2/health/ready").status_code == 200
    with Process(home, "serve", "--port", "0", "--grpc-port", "0", command=without) as refused:
        assert refused.process.wait(60) == 1
    assert "pip install '.[grpc]'" in refused.log.read_text()
