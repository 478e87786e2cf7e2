"""Whatever way a file takes its pixels and gives its scores, it ends by reading digits."""

import numpy as np
import onnxruntime
import pytest
from skl2onnx import to_onnx
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import graphs
from graphs import EXPORTS, FLATTEN
from helpers import data_file, on_paper, registry_at
from numerant.errors import InvalidInput
from numerant.tasks import Query
from numerant_training.datasets.built_in import published
from numerant_training.datasets.samples import Samples
from numerant_training.evaluation.metrics import Outcomes
from numerant_training.importing.layouts import parse_scale
from numerant_training.importing.publishing import import_model


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    registry = registry_at(tmp_path_factory.mktemp("imports"))

    def load(file, **options):
        return registry.load("theirs", import_model(registry, "theirs", file, promote="never", **options).card.version)

    return load


@pytest.fixture(scope="module")
def expected(mnist):
    """What the small classifier reads when onnxruntime runs it directly."""
    session = onnxruntime.InferenceSession(graphs.file())
    return session.run(None, {"x": mnist.images[:70].reshape(-1, 784) / np.float32(255)})[0].argmax(axis=1).tolist()


# The scales are those that exports/make.py trained on.
@pytest.mark.parametrize(
    ("name", "shape", "batch", "scale", "scores"),
    [
        ("pytorch-example", [1, 28, 28], 1, (-0.1307 / 0.3081, 0.8693 / 0.3081), "logits"),
        ("pytorch-flat", [784], None, (0, 1), "logits"),
        ("pytorch-rgb32", [3, 32, 32], 4, (-1, 1), "logits"),
        ("keras-convnet", [28, 28, 1], None, (0, 1), "probabilities"),
        ("keras-lstm", [28, 28], None, (0, 255), "probabilities"),
        ("sklearn-logistic", [784], None, (0, 1), "probabilities"),
    ],
)
def test_a_real_export_reads_photos(imported, ten, name, shape, batch, scale, scores):
    model = imported((EXPORTS / f"{name}.onnx").read_bytes())

    answers = list(model.answer_each([(on_paper(digit), None) for digit in [*ten, ten[0] * 0]], Query()))

    found = model.card.tensors
    assert (found.shape, found.batch, found.scores, found.padded) == (shape, batch, scores, False)
    assert found.scale == pytest.approx(scale, abs=1e-4)
    assert [each.digit for each in answers] == [*range(10), None]
    assert model.card.evaluation.accuracy > 0.85  # the weakest read about 90% of MNIST's test set


@pytest.mark.filterwarnings("ignore:Attribute `prob[AB]_`:FutureWarning")  # skl2onnx reads them
@pytest.mark.parametrize(
    ("estimator", "options"),
    [
        (SVC(gamma=0.001), {}),  # it gives votes
        (RandomForestClassifier(30, random_state=0), {}),  # a ZipMap, with plain zeros
        (KNeighborsClassifier(), {"zipmap": False}),  # a Scan
        (make_pipeline(StandardScaler(), LogisticRegression()), {"zipmap": False}),
    ],
    ids=["svm", "forest", "neighbours", "pipeline"],
)
def test_scikit_learns_models_of_its_own_digits_answer_as_they_do_there(imported, estimator, options):
    pixels, labels = load_digits(return_X_y=True)
    estimator.fit(pixels[:700], labels[:700])
    model = imported(to_onnx(estimator, pixels[:1].astype(np.float32), options=options or None).SerializeToString())
    unseen = pixels[700:][pixels[700:].max(axis=1) == 16][:200]

    answers = model.answer_each([(row.reshape(8, 8), None) for row in unseen], Query())

    assert (model.card.side, model.card.tensors.scale) == (8, (0, 16))
    assert np.mean([each.digit for each in answers] == estimator.predict(unseen)) >= 0.99  # ties may break otherwise


def rescaled(paper, ink):
    return f"""
        real = Cast <to = 1> (x)
        paper = Constant <value_float = {paper:.1f}> ()
        range = Constant <value_float = {ink - paper:.1f}> ()
        shifted = Sub (real, paper)
        unit = Div (shifted, range)
        {FLATTEN.replace("(x,", "(unit,")}
    """


def through(*nodes):
    return "\n".join([*nodes, FLATTEN.replace("(x,", "(ready,")])


SHAPES = {
    "no batch axis": {"takes": "float[28, 28] x", "gives": "float[1, 10] y"},
    "one flat image": {"takes": "float[784] x", "gives": "float[1, 10] y"},
    "open sizes": {"takes": "float[N, 1, H, W] x"},
    "open features": {"takes": "float[N, F] x"},
    "a batch of 50": {"takes": "float[50, 784] x", "gives": "float[50, 10] y"},
    "traced on one image": {"before": FLATTEN.replace("-1", "1")},
    "bytes": {"takes": "uint8[N, 28, 28] x", "before": rescaled(0, 255)},
    "doubles": {"takes": "double[N, 784] x", "before": rescaled(0, 1)},
    "halves": {"takes": "float16[N, 784] x", "before": rescaled(-1, 1)},
    "dark ink": {"before": rescaled(255, 0)},
    "transposed": {"takes": "float[N, 28, 28] x", "before": through("ready = Transpose <perm = [0, 2, 1]> (x)")},
    "colours last": {
        "takes": "float[N, 28, 28, 3] x",
        "before": through("last = Constant <value_ints = [3]> ()", "ready = ReduceMin (x, last)"),
    },
    "a margin": {
        "takes": "float[N, 32, 32] x",
        "before": through("cut = Constant <value_ints = [0, -2, -2, 0, -2, -2]> ()", "ready = Pad (x, cut)"),
    },
    "sigmoids": {"after": "y = Sigmoid (logits)"},
    "tiny logits": {"after": "faint = Constant <value_float = 1e-30> () y = Mul (logits, faint)"},
    "spare axes": {
        "gives": "float[N, 10, 1, 1] y",
        "after": "spare = Constant <value_ints = [2, 3]> () y = Unsqueeze (logits, spare)",
    },
    "other outputs": {
        "gives": "float[N, 16] active, float[N, 10] wrong, int64[N, 1] label, float[N, 10] y",
        "after": "wrong = Neg (logits) label = ArgMax <axis = 1> (logits) y = Identity (logits)",
    },
    "a function": {
        "after": "y = local.Odds (logits)",
        "functions": '<domain: "local", opset_import: ["" : 18]> Odds (a) => (b) { b = Softmax (a) }',
    },
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_same_classifier_in_another_shape_gives_the_same_digits(imported, mnist, expected, shape):
    model = imported(graphs.file(**SHAPES[shape]))

    assert model.run(mnist.images[:70]).argmax(axis=1).tolist() == expected


def test_a_file_that_mixes_the_images_of_a_batch_is_given_one_at_a_time(imported, mnist):
    mixed = """
        down = Constant <value_ints = [0]> ()
        mean = ReduceMean (logits, down)
        y = Add (logits, mean)
    """
    model = imported(graphs.file(after=mixed))

    assert model.card.tensors.batch == 1
    np.testing.assert_allclose(model.run(mnist.images[:9])[4], model.run(mnist.images[4:5])[0], atol=1e-6)


def test_a_scale_that_is_given_is_the_one_used(imported, mnist, expected):
    model = imported(graphs.file(before=rescaled(1000, 1010)), scale=parse_scale("1000 .. 1.01e3"))

    assert model.card.tensors.scale == (1000, 1010)
    assert model.run(mnist.images[:70]).argmax(axis=1).tolist() == expected


@pytest.mark.parametrize("text", ["255", "1..1", "0..nan", "0..1e999", "0...1", "0,1", "٠..١"])  # noqa: RUF001
def test_a_scale_needs_two_different_numbers(text):
    with pytest.raises(InvalidInput, match="bare paper and of full ink"):
        parse_scale(text)


def test_a_model_that_is_far_too_sure_is_calibrated(imported, settings):
    data_file("mnist")
    model = imported(
        graphs.file(after="boast = Constant <value_float = 40.0> () y = Mul (logits, boast)"), scale=(0, 1)
    )

    outcomes = Outcomes.of(model.task, model.run, Samples.of(*published.mnist("test", settings), "mnist"))

    assert model.card.tensors.temperature > 30
    assert outcomes.confidence.mean() == pytest.approx(outcomes.right.mean(), abs=0.03)
    assert outcomes.at(model.card.threshold).error < 0.005 < 1 - outcomes.right.mean()
