import mosec
import msgspec
import numpy as np
import simdjson
from servers import Network


class Worker(mosec.Worker):
    def __init__(self):
        super().__init__()
        self.network, self.parser = Network(), simdjson.Parser()

    def deserialize(self, body):
        return np.frombuffer(self.parser.parse(body)["pixels"].as_buffer(of_type="d"))

    def serialize(self, answer):
        return msgspec.json.encode(answer)

    def forward(self, pixels):
        if not isinstance(pixels, list):
            return self.network(pixels)
        # With batching on, this gets a list of requests, each of one image.
        answer = self.network(np.concatenate(pixels))
        return [{"digits": [digit], "confidence": [sure]} for digit, sure in zip(*answer.values(), strict=True)]
