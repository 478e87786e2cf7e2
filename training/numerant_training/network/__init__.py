"""Networks as lists of steps, each of which runs in JAX and writes itself as ONNX."""
