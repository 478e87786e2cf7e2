"""An upload takes everything or says what it left out, and never guesses a label."""

import io
import json
import unicodedata

import numpy as np
import pytest
from PIL import Image

from helpers import encoded, npz, zipped
from numerant.errors import InvalidDataset, TooLarge
from numerant_training.datasets.uploads import entries, intake
from zips import crowded_zip

WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
DIGITS = range(10)
SQUARES = np.array([np.full((28, 28), 100 + digit, np.uint8) for digit in DIGITS])  # its grey tells its digit


def read(files):
    """Checks every label. Returns the number of samples, and the names of what was left out."""
    data = files if isinstance(files, bytes) else zipped(files)
    found, omissions = intake.read(entries.from_file("upload.zip", io.BytesIO(data)))
    assert found.labels.tolist() == [str(picture[0, 0] - 100) for picture in found.pictures]
    return len(found.labels), [each.file for each in omissions.first]


def pngs(name):
    return {name.format(d=digit, n=chr(97 + digit)): encoded(SQUARES[digit]) for digit in DIGITS}


def lines(header, row):
    return header + "\n" + "".join(row.format(d=d, n=chr(97 + d), w=WORDS[d], o=9 - d) + "\n" for d in DIGITS)


def task(digit, *answers):
    annotations = [{"result": [{"type": "choices", "value": {"choices": [str(each)]}}]} for each in answers]
    return {"id": 9, "data": {"image": f"/data/upload/1/0a1b2c3d-{chr(97 + digit)}.png"}, "annotations": annotations}


def pixel_rows(labelled):
    rows = [["label", *(f"pixel{i}" for i in range(784))], *([d, *SQUARES[d].ravel()] for d in DIGITS)]
    return "\n".join(",".join(map(str, row[not labelled :])) for row in rows)


FOLDERS, PAGE = pngs("{d}/{n}.png"), Image.fromarray(SQUARES[3])
STUDIO = json.dumps([task(d, d) for d in DIGITS])
WHOLE = {
    "Label Studio's JSON": pngs("upload/1/0a1b2c3d-{n}.png") | {"project-1.json": STUDIO},
    "its JSON, with the original files": pngs("{n}.png") | {"project-1.json": STUDIO},
    "its CSV": pngs("upload/1/0a1b2c3d-{n}.png")
    | {"p.csv": lines("annotation_id,annotator,choice,id,image", "{o},1,{d},{o},/data/upload/1/0a1b2c3d-{n}.png")},
    "its local files": pngs("my scans/{n}.png")
    | {"p.csv": lines("choice,image", "{d},/data/local-files/?d=my%20scans/{n}.png")},
    "JSON Lines beside shards": pngs("0/{n}.png")
    | {"metadata.jsonl": lines("", '{{"file_name": "0/{n}.png", "label": {d}}}')},
    "a JSON map": pngs("1/{n}.png") | {"truth.json": json.dumps({f"{chr(97 + d)}.png": d for d in DIGITS})},
    "writers within digits": pngs("{d}/01/{n}.png"),
    "digits within writers": pngs("01/{d}/{n}.png"),
    "declared digits": pngs("digit_{d}/4/{n}.png"),
    "padded digits": pngs("2026/0{d}/{n}.png"),
    "words": pngs("{n}.png") | {"labels.csv": lines("file,value,writer", "{n}.png,{w},{o}")},
    "a source column": pngs("{n}.png") | {"labels.csv": lines("source,file,label", "a.png,{n}.png,{d}")},
    "no-break spaces": pngs("scan {n}.png") | {"labels.csv": lines("file,label", "scan\xa0{n}.png,{d}")},
    "names without endings": pngs("1/{n}.png") | {"train.csv": lines("id,label", "{n},{d}")},
    "a plain list": pngs("1/{n}.png") | {"train.txt": lines("", "1/{n}.png {d}")},
    "one-hot, in Fortran order": npz(x=np.asfortranarray(SQUARES), y=np.eye(10)),
}


@pytest.mark.parametrize("layout", WHOLE)
def test_every_image_gets_its_own_label(layout):
    assert read(WHOLE[layout]) == (10, [])


@pytest.mark.parametrize(
    ("name", "encoding"), [("Müller", "cp1252"), ("año", "cp1252"), ("Søren", "cp1252"), ("Иван", "utf-8")]
)
def test_a_list_may_be_ansi_or_utf8(name, encoding):
    labels = f"file,label\n{name}.png,3\n".encode(encoding)

    assert read({f"{name}.png": FOLDERS["3/d.png"], "labels.csv": labels}) == (1, [])


@pytest.mark.parametrize(
    "raw", ["Müller".encode(), unicodedata.normalize("NFD", "Müller").encode(), "Müller".encode("cp437")]
)
def test_a_zip_need_not_flag_its_names_as_utf8(raw):
    stand_in = "Q" * len(raw)
    data = zipped({f"{stand_in}.png": FOLDERS["3/d.png"], "labels.csv": "file,label\nMüller.png,3"})

    assert read(data.replace(stand_in.encode(), raw)) == (1, [])


@pytest.mark.parametrize(("name", "code_page"), [("集計表.png", "cp932"), ("Ведомость.png", "cp866")])
def test_names_in_a_zip_from_windows_match_those_in_its_list(name, code_page):
    raw = name.encode(code_page)
    data = zipped({"Q" * len(raw): FOLDERS["3/d.png"], "labels.csv": f"file,label\n{name},3"})

    assert read(data.replace(b"Q" * len(raw), raw)) == (1, [])


def test_zips_of_endless_entries_are_refused_wherever_they_are(monkeypatch):
    monkeypatch.setattr(entries, "MOST_ENTRIES", 100)

    with pytest.raises(TooLarge, match="100,000 files"):
        read(FOLDERS | {"inner.zip": crowded_zip(100_001)})
    with pytest.raises(TooLarge, match="100 files"):
        list(entries.from_files((name, io.BytesIO(crowded_zip(60))) for name in "ab"))


MIXED = {
    "other formats": (
        FOLDERS | {"3/x.avif": encoded(PAGE, "AVIF", quality=100), "3/x.pgm": encoded(PAGE, "PPM")},
        (12, []),
    ),
    "pages": (
        FOLDERS
        | {"3/x.pdf": encoded(PAGE, "PDF"), "3/x.tif": encoded(PAGE, "TIFF", save_all=True, append_images=[PAGE])},
        (10, ["3/x.pdf", "3/x.tif"]),
    ),
    "strays": (
        FOLDERS
        | {"info.txt": "Scanned in May.\nd.png is faint", "3/.x.png": "", "3/x": encoded(PAGE), ".DS_Store": ""},
        (10, ["3/.x.png", "3/x", "info.txt"]),
    ),
    "a list of writers": (FOLDERS | {"metadata.csv": lines("file,writer", "{n}.png,{o}")}, (10, ["metadata.csv"])),
    "an unlisted image": ({**pngs("{n}.png"), "z.png": "", "labels.csv": lines("", "{n}.png,{d}")}, (10, ["z.png"])),
    "more arrays": (
        npz(x_train=SQUARES, y_train=DIGITS, x_val=SQUARES, y_val=DIGITS, x_test=SQUARES),
        (20, ["upload.zip, x_test"]),
    ),
    "arrays and an image": ({"a.npz": npz(x=SQUARES, y=DIGITS), "3/x.png": encoded(PAGE)}, (11, [])),
    "arrays and a preview": ({"a.npz": npz(x=SQUARES, y=DIGITS), "x.png": encoded(PAGE)}, (10, ["x.png"])),
    "Kaggle's pixels": (
        {"train.csv": pixel_rows(True), "test.csv": pixel_rows(False), "sample_submission.csv": "ImageId,Label\n1,0"},
        (10, ["sample_submission.csv", "test.csv"]),
    ),
    "Kaggle's images": (
        pngs("{n}.png")
        | {
            "z.png": "",
            "train.csv": lines("file,label", "{n}.png,{d}"),
            "test.csv": "file\nz.png",
            "sample_submission.csv": "file,label\nz.png,0",
        },
        (10, ["sample_submission.csv", "test.csv", "z.png"]),
    ),
}


@pytest.mark.parametrize("layout", MIXED)
def test_what_is_not_taken_is_named(layout):
    files, expected = MIXED[layout]

    assert read(files) == expected


def test_a_name_that_is_not_text_can_still_be_reported():
    (entry,) = entries.from_file("M\udcfcller.pdf", io.BytesIO(b"%PDF-"))

    assert str(entry) == "M\ufffdller.pdf"


def test_the_list_of_what_was_left_out_is_bounded():
    files = zipped(FOLDERS | {f"{number}.pdf": "" for number in range(150)})

    _, omissions = intake.read(entries.from_file("a.zip", io.BytesIO(files)))

    assert (len(omissions.first), omissions.count) == (100, 150)


SHARD = pngs("1/{n}.png")
DOUBTFUL = {
    "could be the folder '3' or '1'": {"3/1/a.png": FOLDERS["3/d.png"], "4/2/a.png": FOLDERS["4/e.png"]},
    "01/a.png has no label": pngs("digit/01/{n}.png"),
    "coco.json seems to hold labels": SHARD | {"coco.json": '{"images": [{"file_name": "a.png"}], "annotations": []}'},
    "marks.xlsx seems to hold labels": SHARD | {"marks.xlsx": zipped({"[Content_Types].xml": ""})},
    "a.txt seems to hold labels": SHARD | {"1/a.txt": "0"},
    "truth.csv seems to hold labels": SHARD | {"truth.csv": lines("Nr,Ziffer", "{n},{d}")},
    "truth.json seems to hold labels": SHARD | {"truth.json": json.dumps({chr(97 + d): d for d in DIGITS})},
    "row 2: no image is named 'a.pgn'": SHARD | {"labels.csv": "file,label\na.pgn,0\nb.png,1"},
    "row 2 is not valid JSON": SHARD | {"metadata.jsonl": '{"file": "a.png", "label": 0}\n{"file": '},
    "which column holds the digit": SHARD | {"labels.csv": lines("", "{n}.png,Ziffer {w},{o}")},
    "which column names the image": SHARD | {"labels.csv": lines("", "a.png,{n}.png,{d}")},
    "labels 1/a.png 6, but .* says 0": SHARD | {"project.json": json.dumps([task(0, 0, 6)])},
    "x 0: its one-hot row marks no digit": npz(x=SQUARES, y=np.eye(10) * DIGITS),
}


@pytest.mark.parametrize("cause", DOUBTFUL)
def test_a_doubtful_label_is_refused(cause):
    with pytest.raises(InvalidDataset, match=cause):
        read(DOUBTFUL[cause])
