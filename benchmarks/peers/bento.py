import bentoml
from servers import BATCH, Network


@bentoml.service(workers=1, metrics={"enabled": False}, logging={"access": {"enabled": False}})
class Service:
    def __init__(self):
        self.network = Network()

    if BATCH > 1:

        @bentoml.api(batchable=True, max_batch_size=BATCH, max_latency_ms=10_000)
        async def predict(self, pixels: list[list[int]]) -> list[dict]:
            return self.network.each(pixels)

    else:

        @bentoml.api
        async def predict(self, pixels: list[int]) -> dict:
            return self.network(pixels)
