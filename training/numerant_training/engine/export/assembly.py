"""Fitted networks as one calibrated ONNX graph: a network or a committee, perhaps behind a screen."""

from collections.abc import Sequence

import numpy as np

from numerant.arrays import Array
from numerant.registry.session import Session
from numerant_training.datasets.samples import Samples
from numerant_training.engine.export import test_time_augmentation
from numerant_training.engine.export.quantising import quantised
from numerant_training.engine.fit import Fitted
from numerant_training.engine.network import Network
from numerant_training.engine.onnx_builder import OnnxBuilder
from numerant_training.engine.steps import Weights
from numerant_training.evaluation.calibration import temperature
from numerant_training.recipes.schema import Recipe

SIGMOID_LOSSES = ("logistic", "squared_error")


def export(recipe: Recipe, networks: Sequence[Fitted], validation: Samples) -> bytes:
    graph = OnnxBuilder()
    if recipe.screen:
        result = _screened(networks[-1], recipe.screen.sure, networks[:-1], validation, graph)
    else:
        result = _probabilities(networks, "pixels", validation, graph)
    head = networks[0].network.head
    matrix = head.answer_matrix()
    return _as_model(graph, result, networks[0], head.classes if matrix is None else matrix.shape[1])


def uncalibrated(network: Network, weights: Weights, height: int) -> bytes:
    """One line network as it is, which takes no samples and next to no time."""
    graph = OnnxBuilder()
    result = graph.add("Softmax", network.export(weights, "pixels", graph), axis=-1)
    return graph.as_model(["N", height, "width"], result, ["N", "columns", network.head.classes])


def _as_model(graph: OnnxBuilder, result: str, fitted: Fitted, classes: int) -> bytes:
    height, width = fitted.typical.shape[1:]
    if fitted.network.head.maps:
        return graph.as_model(["N", "height", "width"], result, ["N", classes, "rows", "columns"])
    if fitted.network.head.any_width:
        return graph.as_model(["N", height, "width"], result, ["N", "columns", classes])
    return graph.as_model(["N", height, width], result, ["N", classes])


def _logits(fitted: Fitted, pixels: str, graph: OnnxBuilder) -> str:
    network = fitted.network
    if not (network.recipe.int8 and network.convolves):
        return network.export(fitted.weights, pixels, graph)
    alone = OnnxBuilder()  # the quantiser does not look inside the branches of a screened graph
    onnx = _as_model(alone, network.export(fitted.weights, "pixels", alone), fitted, network.head.classes)
    return graph.include(quantised(onnx, fitted.typical), pixels)


def _joint_logits(committee: Sequence[Fitted], pixels: str, graph: OnnxBuilder) -> str:
    def mean(images: str) -> str:
        return graph.add("Mean", *(_logits(fitted, images, graph) for fitted in committee))

    network, shape = committee[0].network, committee[0].typical.shape[1:]
    return (
        test_time_augmentation.averaged(mean, pixels, shape, network.head.classes, graph)
        if network.recipe.looks
        else mean(pixels)
    )


def _held_out_logits(committee: Sequence[Fitted], validation: Samples) -> Array:
    first = committee[0]
    if not first.network.recipe.looks:
        return np.asarray(np.mean([fitted.validation_logits for fitted in committee], axis=0))
    graph = OnnxBuilder()
    onnx = _as_model(graph, _joint_logits(committee, "pixels", graph), first, first.network.head.classes)
    return Session(onnx)(validation.images)


def _probabilities(committee: Sequence[Fitted], pixels: str, validation: Samples, graph: OnnxBuilder) -> str:
    network, logits = committee[0].network, _joint_logits(committee, pixels, graph)
    if network.head.maps:
        return graph.add("Sigmoid", logits)
    if network.recipe.loss in SIGMOID_LOSSES:
        # Each sigmoid over their sum, worked in logarithms so that ten zeros cannot give NaN.
        logits = graph.add("Neg", graph.add("Softplus", graph.add("Neg", logits)))
    else:
        logits = graph.add(
            "Div", logits, temperature(network.head, _held_out_logits(committee, validation), validation.labels)
        )
    probabilities = graph.add("Softmax", logits, axis=-1)
    matrix = network.head.answer_matrix()
    return probabilities if matrix is None else graph.add("MatMul", probabilities, matrix)


def _screened(screen: Fitted, sure: float, committee: Sequence[Fitted], validation: Samples, graph: OnnxBuilder) -> str:
    first = _probabilities([screen], "pixels", validation, graph)
    doubted = graph.add("NonZero", graph.add("Less", graph.add("ReduceMax", first, [1], keepdims=0), sure))

    again, keep = graph.branch(), graph.branch()
    rows = again.add("Transpose", doubted)
    second = _probabilities(committee, again.add("GatherND", "pixels", rows), validation, again)
    return graph.add(
        "If",
        graph.add("Greater", graph.add("Size", doubted), 0),
        then_branch=again.as_branch(again.add("ScatterND", first, rows, second)),
        else_branch=keep.as_branch(keep.add("Identity", first)),
    )
