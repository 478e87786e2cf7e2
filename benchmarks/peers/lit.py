import litserve
from servers import Network


class Api(litserve.LitAPI):
    def setup(self, device):
        self.network = Network()

    def predict(self, request):
        return self.network(request["pixels"])
