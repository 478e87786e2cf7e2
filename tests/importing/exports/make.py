"""Makes the files in this folder: small digit classifiers, each exported as its framework's manual says.

    pip install torch onnxscript tensorflow-cpu keras tf2onnx skl2onnx
    python make.py FOLDER_OF_MNIST

The files here came from torch 2.13, Keras 3.16 with tf2onnx 1.17, and scikit-learn 1.9 with skl2onnx 1.20.
MNIST is by Yann LeCun, Corinna Cortes and Christopher Burges.
"""

import gzip
import sys
from pathlib import Path

import numpy as np
import onnx

HERE = Path(__file__).parent


def mnist(folder, count=20_000):
    images = gzip.decompress((folder / "train-images-idx3-ubyte.gz").read_bytes())[16:]
    labels = gzip.decompress((folder / "train-labels-idx1-ubyte.gz").read_bytes())[8:]
    pixels = np.frombuffer(images, np.uint8).reshape(-1, 28, 28)[:count].astype(np.float32)
    return pixels, np.frombuffer(labels, np.uint8)[:count].astype(np.int64)


def drop_stack_traces(path):
    """They hold the paths of whoever ran this."""
    model = onnx.load(path, load_external_data=False)
    for node in model.graph.node:
        node.ClearField("metadata_props")
    path.write_bytes(model.SerializeToString())


def from_pytorch(pixels, labels):
    import torch
    from torch import nn

    def trained(inputs, *layers):
        torch.manual_seed(0)
        network = nn.Sequential(*layers)
        optimiser = torch.optim.Adam(network.parameters(), 0.004)
        for _ in range(3):
            for rows in torch.randperm(len(inputs)).split(64):
                optimiser.zero_grad()
                nn.functional.cross_entropy(network(inputs[rows]), torch.tensor(labels)[rows]).backward()
                optimiser.step()
        return network.eval()

    def convolutions(channels, features):
        first, second = nn.Conv2d(channels, 8, 5), nn.Conv2d(8, 12, 5)
        pooled = first, nn.ReLU(), nn.MaxPool2d(2), second, nn.BatchNorm2d(12), nn.ReLU(), nn.MaxPool2d(2)
        return *pooled, nn.Flatten(), nn.Dropout(0.1), nn.Linear(features, 10)

    torch.manual_seed(0)
    unit = torch.tensor(pixels[:, None] / 255)

    # As PyTorch's own MNIST example: standardised, log-probabilities out, and the exporter's default batch of one.
    standardised = (unit - 0.1307) / 0.3081
    network = trained(standardised, *convolutions(1, 192), nn.LogSoftmax(dim=1))
    torch.onnx.export(network, (standardised[:1],), HERE / "pytorch-example.onnx", external_data=False)
    torch.onnx.export(network, (standardised[:1],), HERE / "pytorch-external.onnx")
    (HERE / "pytorch-external.onnx.data").unlink()
    for name in ("pytorch-example.onnx", "pytorch-external.onnx"):
        drop_stack_traces(HERE / name)

    # The older exporter, with flat input, logits out and any batch.
    flat = unit.flatten(1)
    network = trained(flat, nn.Linear(784, 16), nn.ReLU(), nn.Linear(16, 10))
    names = {"input_names": ["x"], "output_names": ["y"], "dynamic_axes": {"x": {0: "batch"}, "y": {0: "batch"}}}
    torch.onnx.export(network, (flat[:1],), HERE / "pytorch-flat.onnx", dynamo=False, **names)

    # Resized to 32x32 in three channels from -1 to 1, and traced on a whole batch.
    resized = nn.functional.interpolate(unit, 32, mode="bilinear").repeat(1, 3, 1, 1) * 2 - 1
    network = trained(resized, *convolutions(3, 300))
    torch.onnx.export(network, (resized[:4],), HERE / "pytorch-rgb32.onnx", dynamo=False)


def from_keras(pixels, labels):
    import keras
    from keras import layers

    def export(name, inputs, *stack):
        keras.utils.set_random_seed(0)
        model = keras.Sequential([keras.Input(inputs.shape[1:]), *stack])
        model.compile(keras.optimizers.Adam(0.004), "sparse_categorical_crossentropy")
        model.fit(inputs, labels, batch_size=64, epochs=3, verbose=0)
        model(inputs[:1])
        model.export(HERE / name, format="onnx")

    def convolution(channels):
        return layers.Conv2D(channels, 3, activation="relu"), layers.MaxPooling2D()

    def probabilities():
        return layers.Dense(10, activation="softmax")

    channel_last = pixels[..., None] / 255
    export("keras-convnet.onnx", channel_last, *convolution(8), *convolution(12), layers.Flatten(), probabilities())
    export("keras-lstm.onnx", pixels, layers.Rescaling(1 / 255), layers.LSTM(24), probabilities())


def from_scikit_learn(pixels, labels):
    from skl2onnx import to_onnx
    from sklearn.linear_model import LogisticRegression

    # As `fetch_openml("mnist_784")` gives it: the labels are text.
    flat = pixels.reshape(-1, 784) / 255
    model = LogisticRegression(C=0.1, max_iter=200).fit(flat, labels.astype(str))
    (HERE / "sklearn-logistic.onnx").write_bytes(to_onnx(model, flat[:1]).SerializeToString())


if __name__ == "__main__":
    for make in (from_pytorch, from_keras, from_scikit_learn):
        make(*mnist(Path(sys.argv[1])))
