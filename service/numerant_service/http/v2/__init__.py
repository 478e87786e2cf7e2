"""The Open Inference Protocol: what its REST and gRPC forms share, and the gRPC form."""
