import litserve
from servers import BATCH, Network


class Api(litserve.LitAPI):
    def setup(self, device):
        self.network = Network()

    def decode_request(self, request):
        return request["pixels"]

    def batch(self, requests):
        return requests

    def predict(self, pixels):
        return self.network.each(pixels) if BATCH > 1 else self.network(pixels)
