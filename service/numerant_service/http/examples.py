"""The examples of the OpenAPI page. The digits are from MNIST and optdigits, and the scenes are made from MNIST."""

import json
from pathlib import Path
from typing import Annotated, Any

import fastapi

EXAMPLES: dict[str, Any] = json.loads(Path(__file__).with_suffix(".json").read_text())
EXAMPLES["v2"] = {
    "inputs": [{"name": "pixels", "shape": [1, 784], "datatype": "UINT8", "data": EXAMPLES["28x28"]["pixels"]}]
}

TRAINING_EXAMPLES: dict[str, Any] = {
    "default": {"summary": "The regularised 8x8 network", "value": {}},
    "stronger": {
        "summary": "The same with more L2 and dropout, under a name of its own",
        "value": {"model": "stronger", "regularization": {"l2": 0.5, "dropout": 0.4}},
    },
    "own": {
        "summary": "A network of your own",
        "value": {"model": "tiny", "dataset": "digits", "layers": [{"kind": "dense", "units": 32}], "epochs": 20},
    },
}

ModelName = Annotated[str, fastapi.Path(openapi_examples={"shipped": {"value": "digits28"}})]
ComparedDataset = Annotated[
    str,
    fastapi.Query(description="A stored or built-in data set.", openapi_examples={"built-in": {"value": "digits"}}),
]
OtherModel = Annotated[
    str | None,
    fastapi.Query(description="By default, the same model.", openapi_examples={"shipped": {"value": "digits8"}}),
]
