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
        return self.network.each(pixels) if isinstance(pixels, list) else self.network(pixels)
