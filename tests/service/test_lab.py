"""`numerant compare`, `tune` and `plot`, as a student's scripts and eyes take them."""

import csv
import io
import json
import statistics

import pytest
from PIL import Image

from helpers import numerant
from numerant_training.evaluation import plots

QUICK = ["--set", "epochs=3", "--set", "layers=[{kind='dense', units=16}]", "--jobs", "1"]
DIVERGING = 'base = "overfit"\noptimizer = { kind = "sgd", learning_rate = 1e9 }\n'


def test_compare_gives_json_with_the_runs_behind_each_mean(home, tmp_path):
    (tmp_path / "wild.toml").write_text(DIVERGING)

    done = numerant(home, "compare", "overfit", "wild.toml", "--seeds", "2", "-f", "json", *QUICK, cwd=tmp_path)

    sound, wild = json.loads(done.stdout, parse_constant=pytest.fail)
    one, other = (run["test"] for run in sound["runs"])
    assert sound["test"] == pytest.approx(statistics.mean([one, other]), abs=1e-5)
    assert sound["test_margin"] == pytest.approx(12.706 * abs(one - other) / 2, abs=1e-4)  # Student's t for two runs
    assert (wild["recipe"], wild["test"], wild["runs"][0]["training"]) == ("wild.toml", None, None)


def test_tune_gives_nothing_but_csv_and_draws_keys_that_are_not_numbers(home, tmp_path):
    space = ["layers.0.activation=relu,tanh", "regularization.l2=0,5000"]

    done = numerant(home, "tune", "overfit", *space, "--format", "csv", "--plot", "grid.png", *QUICK, cwd=tmp_path)

    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    tried = [(row["layers.0.activation"], row["regularization.l2"]) for row in rows]
    assert tried == [("relu", "0"), ("relu", "5000"), ("tanh", "0"), ("tanh", "5000")]
    assert [row for row in rows if row["best"] == "True"] == [max(rows, key=lambda row: float(row["validation"]))]
    assert "test" not in rows[0]
    assert "numerant train overfit-best.toml" in done.stderr
    assert Image.open(io.BytesIO((tmp_path / "grid.png").read_bytes())).width > 300


def test_a_missing_folder_is_named_before_the_search(home, tmp_path):
    done = numerant(home, "tune", "overfit", "epochs=100000", "--plot", "absent/a.png", cwd=tmp_path, check=False)

    assert "There is no folder absent" in done.stderr


def test_a_grid_puts_each_accuracy_under_its_own_values_and_frames_the_best():
    space = {"l2": [0, 1, 10], "kind": ["sgd", "adamw"]}
    tried = [{"l2": 10, "kind": "sgd"}, {"l2": 0, "kind": "adamw"}, {"l2": 1, "kind": "adamw"}]

    [axes] = plots.of_search(space, tried, {"validation": [0.5, 0.975, float("nan")]}, best=1).axes

    columns, rows = ([tick.get_text() for tick in ticks] for ticks in (axes.get_xticklabels(), axes.get_yticklabels()))
    cells = {(columns[text.get_position()[0]], rows[text.get_position()[1]]): text.get_text() for text in axes.texts}
    assert cells == {("10", "sgd"): "50.00", ("0", "adamw"): "97.50", ("1", "adamw"): "diverged"}
    assert tuple(axes.patches[0].get_center()) == (columns.index("0"), rows.index("adamw"))


def test_overlaid_curves_give_each_run_the_colour_of_its_label(registry):
    runs = {name: registry.card(name) for name in ("digits8", "digits28")}

    figure = plots.overlaid_curves(runs)

    colours = {key.get_label(): key.get_color() for key in figure.legends[0].legend_handles}
    for name, card in runs.items():
        drawn = [list(line.get_ydata()) for line in figure.axes[0].lines if line.get_color() == colours[name]]
        assert drawn == [card.curves.train_loss, card.curves.validation_loss]


def test_plot_takes_several_models_and_names_a_word_that_is_neither_model_nor_plot(home, tmp_path):
    drawn = numerant(home, "plot", "digits8", "digits28", "curves", "histogram", cwd=tmp_path).stdout.split()
    refused = numerant(home, "plot", "digits8", "curvs", cwd=tmp_path, check=False).stderr

    assert drawn == [
        f"plots/{name}.png" for name in ("digits8-vs-digits28-curves", "digits8-histogram", "digits28-histogram")
    ]
    assert all((tmp_path / path).stat().st_size for path in drawn)
    assert "no model 'curvs'" in refused
    assert "The plots are: curves," in refused
