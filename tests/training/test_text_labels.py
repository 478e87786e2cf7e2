"""Labels of whole numbers stay as typed in every layout, and a fault among single digits stays a fault."""

import io
import json

import numpy as np
import pytest

from fields import written
from helpers import encoded, npz, zipped
from numerant import Classifier
from numerant.errors import InvalidDataset
from numerant_training.datasets.uploads import entries, intake
from numerant_training.evaluation import summary

TEXTS = ["12,5", "007", "3/4", "", "7.0", "-1 250"]
FIELD, PHOTO, SQUARE = (30, 90), (60, 50), (28, 28)


def stack(count, shape=FIELD):
    return np.array([np.full(shape, 100 + row, np.uint8) for row in range(count)])  # its grey tells its row


def upload(files):
    return entries.from_file("upload.zip", io.BytesIO(files if isinstance(files, bytes) else zipped(files)))


def labels_of(files):
    found, _ = intake.read(upload(files))
    return found.labels[np.argsort([picture[0, 0] for picture in found.pictures])].tolist()


def beside(name, text, count=6, shape=FIELD):
    return {f"p{row}.png": encoded(picture) for row, picture in enumerate(stack(count, shape))} | {name: text}


def listed(labels, row="p{}.png;{}", header="file;label", name="labels.csv", shape=FIELD):
    return beside(name, "\n".join([header, *map(row.format, range(len(labels)), labels)]), len(labels), shape)


def in_folders(names, shape=FIELD):
    return {f"{name}/p.png": encoded(picture) for name, picture in zip(names, stack(len(names), shape), strict=True)}


STUDIO = [
    {"data": {"image": f"p{row}.png"}, "annotations": [{"result": [{"value": {"text": [text]}}]}]}
    for row, text in enumerate(TEXTS)
]
LAYOUTS = {
    "commas and quotes": listed(TEXTS, 'p{}.png,"{}"', "file,label"),
    "semicolons": listed(TEXTS),
    "tabs, with no header": listed(TEXTS, "p{}.png\t{}", "", "gt.txt"),
    "the label first": listed(TEXTS, '"{1}",p{0}.png,4', "text,file,writer"),
    "as spreadsheets keep them": listed(["1\uff12\uff0c5", '"=""007"""', "'3/4", " ", "7.0", "\u22121\xa0250"]),
    "JSON Lines": listed(TEXTS, '{{"file": "p{}.png", "label": "{}"}}', "", "metadata.jsonl"),
    "a JSON map": beside("truth.json", json.dumps({f"p{row}.png": text for row, text in enumerate(TEXTS)})),
    "Label Studio": beside("project.json", json.dumps(STUDIO)),
    "an npz of texts": npz(images=stack(6), labels=TEXTS),
    "an npz of bytes": npz(images=stack(6), labels=np.array(TEXTS, "S")),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_label_stays_as_typed(layout):
    assert labels_of(LAYOUTS[layout]) == TEXTS


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (in_folders(["a/12,5", "a/007", "a/blank", "b/3"]), ["12,5", "007", "", "3"]),
        (in_folders(["1/12,5", "2/3,25"]), ["12,5", "3,25"]),
        (in_folders(["label_12", "label_007", "label_blank"]), ["12", "007", ""]),
        (listed(["12,5", "3,0"], "p{}.png {}", "", "train.txt"), ["12,5", "3,0"]),
        (listed(["", "", "", "12"], "p{}.png\t{}", "file\tlabel"), ["", "", "", "12"]),
        (beside("truth.json", '{"p0.png": 12.50, "p1.png": 3}', 2), ["12.50", "3"]),
        (npz(images=stack(2), labels=np.float32([12, 0.3])), ["12", "0.3"]),
        (listed(["007", "003"], shape=PHOTO), ["007", "003"]),
        (listed(["07", "03"]), ["07", "03"]),
        (listed(["07", "7.0", "7,0", "Seven"], shape=PHOTO), ["7"] * 4),
        (listed(["007", "3"], shape=SQUARE), ["7", "3"]),
        (listed(["7", "3"], "p{}.png,{},11,", "file,label,writer", shape=PHOTO), ["7", "3"]),
    ],
)
def test_what_a_label_means_follows_from_its_company(files, expected):
    assert labels_of(files) == expected


REFUSED = {
    "row 3: the label '12' is not a digit": listed(["1", "12"], shape=SQUARE),
    "row 3: the label '' is not a digit": listed(["1", ""], shape=(8, 8)),
    "images 1: the label '12' is not a digit": npz(images=stack(2, SQUARE), labels=[1, 12]),
    "row 3: the label could be 12 or 12,5": listed(["14", "12,5"], "p{}.png,{}", "file,label"),
    "row 2: the label could be 1 or 1,5": listed(["1,5", "2,5"], "p{}.png,{},w", "file,label,group"),
    "row 3: the label could be 13 or 13,5": listed(["14", "13,5"], "p{}.png,{},", "file,label,group"),
    "row 3: the label could be 16 or 16,5": listed(["14", "16,5"], "p{}.png,{}", "file,label,note"),
    "row 2: the label could be 14 or 14,5": listed(["14,5"], "{1},p{0}.png", "label,file"),
    "row 62: the label could be 15 or 15,5": listed(["14"] * 60 + ["15,5"], "p{}.png,{}", ""),
    "holds a comma in quotes": listed(["14", "12,5"], "p{}.png,{}", ""),
    "row 3: the label '12 kg' holds 'k'": listed(["14", "12 kg"]),
    "row 2: the label has 41 symbols; the limit is 40": listed(["1" * 41, "1" * 40]),
    "row 2: the label is missing": beside("truth.json", '{"p0.png": "12", "p1.png": null}', 2),
    "row 3: the label is missing": beside("labels.csv", "file,label\np0.png,12\np1.png", 2),
    "test.csv: every label is empty": listed(["", ""], name="test.csv"),
    "row 2: no image is named 'p0.pgn'": beside("labels.csv", "file,label\np0.pgn,12\np1.png,13", 2),
    "11/p.png has no label": in_folders(["11", "12"]),
    "12,5/p.png has no label": in_folders(["12,5", "3/4"]),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_doubtful_label_is_refused(cause):
    with pytest.raises(InvalidDataset, match=cause):
        labels_of(REFUSED[cause])


def test_a_folders_bare_number_is_a_label_only_if_its_images_bear_it_out(registry, settings, ten):
    model_for, texts = Classifier(settings=settings).model_for, ["203", "47", "86"]

    def read(folders):
        files = {f"{name}/a.png": encoded(written(text, ten)) for name, text in zip(folders, texts, strict=True)}
        return summary.read(upload(files), model_for)[0].labels.tolist()

    assert read(texts) == texts
    with pytest.raises(InvalidDataset, match=r"10/a\.png has no label"):
        read(["10", "11", "12"])
