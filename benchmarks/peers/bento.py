import bentoml
from servers import Network


@bentoml.service(workers=1, metrics={"enabled": False}, logging={"access": {"enabled": False}})
class Service:
    def __init__(self):
        self.network = Network()

    @bentoml.api
    async def predict(self, pixels: list[int]) -> dict:
        return self.network(pixels)
