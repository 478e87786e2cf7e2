"""The peer servers, each as lean as it can be made: no checks, no normalising, no logs and no metrics.

Run as `python servers.py NAME` in that peer's environment, with MODEL and PORT set.
"""

import asyncio
import logging
import os
import sys
import tempfile

import numpy as np
import onnxruntime

HOST, PORT = "127.0.0.1", int(os.environ["PORT"])
GRPC_PORT = int(os.environ.get("GRPC_PORT", 0))
BATCH = int(os.environ.get("BATCH", 1))  # above 1, requests wait up to a millisecond for others to join them


class Network:
    def __init__(self):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(os.environ["MODEL"], options)

    def __call__(self, pixels):
        flat = np.frombuffer(bytes(pixels), np.uint8) if isinstance(pixels, list) else pixels
        (odds,) = self.session.run(None, {"pixels": flat.astype(np.float32).reshape(-1, 28, 28)})
        return {"digits": odds.argmax(axis=1).tolist(), "confidence": odds.max(axis=1).tolist()}

    def each(self, requests):
        """For a batch of requests, each of one image."""
        arrays = [np.frombuffer(bytes(each), np.uint8) if isinstance(each, list) else each for each in requests]
        answer = self(np.concatenate(arrays))
        return [{"digits": [digit], "confidence": [sure]} for digit, sure in zip(*answer.values(), strict=True)]


def mlserver():
    import mlserver as ml
    import uvloop
    from mlserver.types import InferenceResponse, ResponseOutput

    global Runtime  # MLServer finds the class again by its import path

    class Runtime(ml.MLModel):
        async def load(self):
            self.network = Network()
            return True

        async def predict(self, request):
            answer = self.network(request.inputs[0].data.root)
            outputs = [
                ResponseOutput(name=name, shape=[len(values), 1], datatype=kind, data=values)
                for (name, values), kind in zip(answer.items(), ("INT64", "FP32"), strict=True)
            ]
            return InferenceResponse(model_name=self.name, outputs=outputs)

    async def start():
        folders = dict.fromkeys(("metrics_dir", "environments_dir"), tempfile.mkdtemp(dir=os.environ["SCRATCH"]))
        off = {"metrics_endpoint": None, "debug": False, "gzip_enabled": False, "parallel_workers": 0}
        settings = ml.Settings(host=HOST, http_port=PORT, grpc_port=GRPC_PORT, **folders, **off)
        batching = {"max_batch_size": BATCH, "max_batch_time": 0.001} if BATCH > 1 else {}
        name = os.environ.get("MODEL_NAME", "digits")
        await ml.MLServer(settings).start([ml.ModelSettings(name=name, implementation=Runtime, **batching)])

    uvloop.run(start())


def kserve():
    import kserve as ks
    import uvicorn
    import uvloop

    class Config(uvicorn.Config):  # KServe has no setting for the address or the access log
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options | {"host": HOST, "access_log": False})

    class Predictor(ks.Model):
        async def predict(self, request, headers=None):
            return network(request["pixels"])

    uvicorn.Config, network, predictor = Config, Network(), Predictor("digits")
    predictor.ready = True
    uvloop.install()
    asyncio.set_event_loop(uvloop.new_event_loop())
    server = ks.ModelServer(http_port=PORT, workers=1, enable_grpc=False, enable_latency_logging=False)
    logging.disable(logging.INFO)
    server.start([predictor])


def bentoml():
    os.environ.update(BENTOML_DO_NOT_TRACK="True", BENTOML_HOME=os.environ["SCRATCH"])
    serve = ["-m", "bentoml", "serve", "bento:Service", "--host", HOST, "--port", str(PORT), "--do-not-track"]
    os.execv(sys.executable, [sys.executable, *serve])


def litserve():
    from lit import Api
    from litserve import LitServer

    server = LitServer(Api(max_batch_size=BATCH, batch_timeout=0.001 * (BATCH > 1)), accelerator="cpu")
    server.run(host=HOST, port=PORT, log_level="warning", access_log=False, generate_client_file=False)


def mosec():
    os.environ.update(MOSEC_ADDRESS=HOST, MOSEC_PORT=str(PORT), MOSEC_LOG_LEVEL="error")
    from mosec import Server
    from mosec_worker import Worker

    server = Server()
    server.append_worker(Worker, max_batch_size=BATCH, max_wait_time=1, route="/predict")
    server.run()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
