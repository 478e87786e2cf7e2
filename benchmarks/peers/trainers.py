"""The peer trainers. Each prints the seconds of fitting until a test accuracy is reached, and the accuracy."""

import sys
import time

import numpy as np

data, target = np.load(sys.argv[2]), float(sys.argv[3])
train, test = (data[name].astype(np.float32) / 255 for name in ("train", "test"))


def scikit_learn():
    from sklearn.neural_network import MLPClassifier

    model, rows = MLPClassifier((300,), random_state=0), train.reshape(-1, 784)
    return (
        lambda: model.partial_fit(rows, data["train_labels"], classes=range(10)),
        lambda: model.predict(test.reshape(-1, 784)),
    )


def pytorch():
    """The network and settings of PyTorch's MNIST example, with the data in memory."""
    import torch
    from torch import nn

    torch.manual_seed(1)
    features = [nn.Conv2d(1, 32, 3), nn.ReLU(), nn.Conv2d(32, 64, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Dropout(0.25)]
    head = [nn.Flatten(), nn.Linear(9216, 128), nn.ReLU(), nn.Dropout(0.5), nn.Linear(128, 10)]
    model = nn.Sequential(*features, *head)
    optimiser = torch.optim.Adadelta(model.parameters(), lr=1.0)
    schedule = torch.optim.lr_scheduler.StepLR(optimiser, 1, gamma=0.7)
    images, tested = (torch.from_numpy((each[:, None] - 0.1307) / 0.3081) for each in (train, test))
    labels = torch.from_numpy(data["train_labels"]).long()

    def epoch():
        model.train()
        for rows in torch.randperm(len(images)).split(64):
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(images[rows]), labels[rows]).backward()
            optimiser.step()
        schedule.step()

    @torch.no_grad()
    def predict():
        return torch.cat([model.eval()(batch).argmax(1) for batch in tested.split(500)]).numpy()

    return epoch, predict


epoch, predict = globals()[sys.argv[1]]()
seconds = 0
for _ in range(30):
    began = time.perf_counter()
    epoch()
    seconds += time.perf_counter() - began
    if (accuracy := np.mean(predict() == data["test_labels"])) >= target:
        break
print(seconds, accuracy)
