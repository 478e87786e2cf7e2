"""A file that is broken, unsafe or no digit classifier is refused by its cause, and leaves nothing behind."""

import pickle
import re

import onnx
import psutil
import pytest
from onnx import helper

import graphs
from graphs import ALWAYS, EXPORTS
from helpers import registry_at
from numerant import limits
from numerant.errors import InvalidModel, TooLarge
from numerant.registry.imported.sandbox import Sandbox
from numerant.registry.versions import SHIPPED
from numerant_training.importing.publishing import import_model


@pytest.fixture(scope="module")
def refusal(tmp_path_factory):
    registry = registry_at(tmp_path_factory.mktemp("refusals"))

    def refuse(file, kind=InvalidModel):
        before = set(psutil.Process().children())
        with pytest.raises(kind) as caught:
            import_model(registry, "theirs", file)
        assert registry.storage.keys("models/theirs") == []
        assert set(psutil.Process().children()) <= before
        return str(caught.value)

    return refuse


def reading(path, place):
    """A classifier that adds the start of a file to its logits."""
    constant = graphs.external(path)
    if place == "subgraph":
        arm = "arm () => (float[1] secret) { secret = Constant <value_floats = [0.0]> () }"
        branches = f"yes = Constant <value = bool {{1}}> () got = If (yes) <then_branch = {arm}, else_branch = {arm}>"
        model = graphs.model(after=f"{branches} y = Add (logits, got)")
        model.graph.node[-2].attribute[0].g.node[0].CopyFrom(constant)
    elif place == "function":
        model = graphs.model(after="got = local.Read () y = Add (logits, got)")
        model.functions.append(
            helper.make_function("local", "Read", [], ["secret"], [constant], model.opset_import[:1])
        )
    else:
        model = graphs.model(after="y = Add (logits, secret)")
        model.graph.initializer.append(constant.attribute[0].t)
    return model.SerializeToString()


def newer_than_the_runtime():
    model = graphs.model()
    model.opset_import[0].version = 999
    return model.SerializeToString()


CUSTOM_INSIDE = '<domain: "local", opset_import: ["acme" : 1]> Odds (a) => (b) { b = acme.Magic (a) }'
ENDLESS_FUNCTION = '<domain: "local", opset_import: ["local" : 1]> Odds (a) => (b) { b = local.Odds (a) }'
FAULTS = {
    "empty": (lambda: b"", "not an ONNX file"),
    "a pickle": (lambda: pickle.dumps({"weights": [1.0] * 99}), "not an ONNX file"),
    "cut short": (lambda: graphs.file()[:9000], "not an ONNX file, or is damaged"),
    "too new": (newer_than_the_runtime, "fails in onnxruntime.*999"),
    "PyTorch's default of two files": ((EXPORTS / "pytorch-external.onnx").read_bytes, "external_data=False"),
    "a custom operator": (lambda: graphs.file(after="y = acme.Magic (logits)"), "custom operator 'acme.Magic'"),
    "one in a function": (lambda: graphs.file(after="y = local.Odds (logits)", functions=CUSTOM_INSIDE), "acme.Magic"),
    "one that opens files": (lambda: graphs.file(after="y = com.microsoft.EPContext (logits)"), "EPContext"),
    "a function that calls itself": (
        lambda: graphs.file(after="y = local.Odds (logits)", functions=ENDLESS_FUNCTION),
        "onnxruntime",
    ),
    "an endless loop": (lambda: graphs.harmful("loop", ALWAYS), "too slow"),
    "a huge tensor": (lambda: graphs.harmful("memory", ALWAYS), "more than 1,024 MB"),
    "no numbers": (lambda: graphs.harmful("nan", ALWAYS), "no digit classifier"),
    "two inputs": (lambda: graphs.file("float[N, 784] x, float[N] mask"), "has 2 inputs"),
    "text in": (lambda: graphs.file("string[N, 784] t", before="flat = Cast <to = 1> (t)"), r"tensor\(string\)"),
    "not square": (lambda: graphs.file("float[N, 16, 49] x"), r"shape \(N, 16, 49\)"),
    "a hundred axes": (lambda: graphs.file(f"float[{'1, ' * 99}784] x"), "which is no digit"),
    "a huge batch": (lambda: graphs.file("float[256, 3, 224, 224] x"), "which is no digit"),
    "whole numbers": (max(SHIPPED.glob("numbers/*/model.onnx")).read_bytes, "which is no digit"),
    "sixteen classes": (lambda: graphs.file(gives="float[N, 16] active"), r"'active' \(N, 16\).*ten logits"),
    "only a label": (lambda: graphs.file(gives="int64[N, 1] y", after="y = ArgMax <axis = 1> (logits)"), "ten logits"),
    "other classes": (lambda: graphs.file(after="y = Neg (logits)"), r"at best it reads \d+%"),
    "dropout left on": (
        lambda: graphs.file(
            after="""share = Constant <value_float = 0.1> () on = Constant <value = bool {1}> ()
            y = Dropout (logits, share, on)"""
        ),
        r"model\.eval\(\)",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_refusal_names_the_cause(refusal, fault):
    make, cause = FAULTS[fault]

    assert re.search(cause, refusal(make()))


def test_a_zipmap_must_be_of_the_ten_digits(refusal):
    model = onnx.load(EXPORTS / "sklearn-logistic.onnx")
    (zipmap,) = (node for node in model.graph.node if node.op_type == "ZipMap")
    zipmap.attribute[0].strings[0] = b"shirt"

    assert "shirt" in refusal(model.SerializeToString())


def test_a_file_past_the_limit_is_not_opened(refusal):
    assert "100 MB" in refusal(bytes(limits.IMPORTED_BYTES + 1), TooLarge)


def test_the_time_to_load_is_limited(refusal, monkeypatch):
    monkeypatch.setattr(limits, "IMPORTED_LOADING_SECONDS", 0.5)
    folded = """
        size = Constant <value_ints = [5000, 5000]> ()
        ones = ConstantOfShape <value = float[1] {0.5}> (size)
        square = MatMul (ones, ones)
        cube = MatMul (square, ones)
        nought = ReduceMin <keepdims = 0> (cube)
        y = Add (logits, nought)
    """

    assert "too slow" in refusal(graphs.file(after=folded))


@pytest.mark.parametrize("place", ["initializer", "subgraph", "function"])
def test_external_data_is_refused_wherever_it_is(refusal, place):
    assert "reads its weights from another file" in refusal(reading("weights.bin", place))


def test_the_process_could_not_open_a_file_even_if_the_inspection_missed_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NUMERANT_API_KEY", "secret")
    (tmp_path / "weights.bin").write_bytes(bytes(4))

    with pytest.raises(InvalidModel):
        Sandbox(reading("weights.bin", "initializer"))
    with Sandbox(graphs.file()):
        child = max(psutil.Process().children(), key=lambda each: (each.create_time(), each.pid))
        assert "NUMERANT_API_KEY" not in child.environ()
        assert not psutil.LINUX or child.rlimit(psutil.RLIMIT_NOFILE) == (0, 0)
