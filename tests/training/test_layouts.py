"""Files as people save them give the same data set as a clean one, or an error that says why not."""

import contextlib
import gzip
import io
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import data_file, encoded, npz, zipped
from numerant import limits
from numerant.errors import InvalidDataset, TooLarge
from numerant_training.datasets.uploads import entries, intake

HEADER = ["label", *(f"pixel{i}" for i in range(784))]


def read(**files):
    found = (entry for name, data in files.items() for entry in entries.from_file(name, io.BytesIO(data)))
    return intake.read(found)[0]


def table(rows, delimiter=",", newline="\n", encoding="utf-8"):
    return "".join(delimiter.join(map(str, row)) + newline for row in rows).encode(encoding)


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


@pytest.fixture(scope="module")
def layouts(ten):
    stack, labels = np.array(ten), np.arange(10, dtype=np.uint8)
    rows = [[digit, *image.ravel()] for digit, image in enumerate(ten)]
    pngs = {f"Scan {digit}é.PNG": encoded(image) for digit, image in enumerate(ten)}
    listed = [[name, digit] for digit, name in enumerate(pngs)]
    litter = {"__MACOSX/Mine/._x.png": b"x", "Mine/0/Thumbs.db": b"x", "Mine/.DS_Store": b"x", "Mine/README.txt": b"x"}
    return {
        "kaggle": {"a.csv": table([HEADER, *rows])},
        "no header": {"a.csv": table(rows)},
        "uci": {"a.tra": table([[*row[1:], row[0]] for row in rows])},
        "label last": {"a.csv": table([[*row[1:], row[0]] for row in [["Digit", *HEADER[1:]], *rows]])},
        "columns reversed": {"a.csv": table([["note", *row[::-1]] for row in [HEADER, *rows]])},
        "numbered header": {"a.csv": table([range(785), *rows])},
        "index": {"a.csv": table([["", *HEADER], *([i, *row] for i, row in enumerate(rows))])},
        "index, no header": {"a.csv": table([[i + 1, *row] for i, row in enumerate(rows)])},
        "excel": {"A.CSV": table([["My digits; 2026"], [], HEADER, [""] * 785, *rows, []], ";", "\r\n", "utf-8-sig")},
        "unicode text": {"a.txt": table([HEADER, *rows], "\t", "\r\n", "utf-16")},
        "decimal commas": {
            "a.csv": table([[r[0], *(f"{v / 255:.5f}".replace(".", ",") for v in r[1:])] for r in rows], ";")
        },
        "savetxt": {"a.txt": table([[f"{value:.18e}" for value in row] for row in rows], " ")},
        "gzip": {"a.csv.gz": gzip.compress(table(rows))},
        "zipped csv": {"a.zip": zipped({"data/train.csv": table([HEADER, *rows])})},
        "npz": {"a.npz": npz(images=stack, labels=labels)},
        "flat npz": {"a.npz": npz(X=stack.reshape(10, -1) / 255, y=np.eye(10))},
        "idx": {"t-images-idx3-ubyte.gz": gzip.compress(idx(stack)), "t-labels-idx1-ubyte": idx(labels)},
        "folders": {"a.zip": zipped({f"Mine/{d}/{name}": pngs[name] for name, d in listed} | litter)},
        "listed": {"a.zip": zipped({**pngs, "labels.csv": table([["file", "label"], *listed])})},
        "listed by hand": {
            "a.zip": zipped(
                {f"Mine/img/{name}": data for name, data in pngs.items()}
                | {
                    "Mine/Labels.CSV": table(
                        [["Scans"], ["", "Label", "File"], *([7, f"{d},0", f".\\img\\{n.lower()}"] for n, d in listed)],
                        ";",
                        "\r\n",
                        "utf-8-sig",
                    )
                }
            )
        },
        "paths that climb": {"a.zip": zipped({f"../../{d}/{name}": pngs[name] for name, d in listed})},
    }


def test_every_layout_gives_the_same_samples(layouts, ten):
    for name, files in layouts.items():
        found = read(**files)

        assert found.labels.tolist() == list("0123456789"), name
        np.testing.assert_array_equal(found.pictures, ten, name)


def test_the_real_uci_file_is_read_with_its_label_last():
    found = read(**{"optdigits.tra": data_file("optdigits/optdigits.tra").read_bytes()})

    assert (len(found.labels), found.labels[:4].tolist(), found.pictures[0].shape) == (3823, list("0074"), (8, 8))


def test_a_fault_is_named_with_its_file_and_row(ten):
    rows = [[digit, *image.ravel()] for digit, image in enumerate(ten)]
    png = encoded(ten[0])
    faults = {
        r"a\.csv, row 4: the label '12'": {"a.csv": table([HEADER, *rows[:2], [12, *rows[2][1:]]])},
        r"a\.csv, row 3: 784 columns": {"a.csv": table([*rows[:2], rows[2][:-1]])},
        r"a\.csv, row 2: the pixel 'n/a'": {"a.csv": table([rows[1], [*rows[2][:50], "n/a", *rows[2][51:]]])},
        "no label column": {"a.csv": table([row[1:] for row in rows])},
        "first column or the last": {"a.csv": table([rows[0]] * 3)},
        r"x\.png has no label": {"a.zip": zipped({"scans/x.png": png})},
        r"3/x\.png: .*damaged": {"a.zip": zipped({"3/x.png": png[:-40]})},
        r"labels\.csv, row 3: no image is named 'y.png'": {
            "a.zip": zipped({"x.png": png, "labels.csv": b"file,label\nx.png,1\ny.png,2"})
        },
        "plain arrays": {"a.npz": npz(images=np.array([{}], object), labels=[1])},
        "10 images for 3 labels": {"a.npz": npz(images=ten, labels=[1, 2, 3])},
        "pairs": {"images": idx(np.array(ten))},
        "damaged zip": {"a.zip": zipped({"1/x.png": png})[:-30]},
    }
    for cause, files in faults.items():
        with pytest.raises(InvalidDataset, match=cause):
            read(**files)


@pytest.mark.parametrize(
    "pack",
    [gzip.compress, lambda data: zipped({"a.csv": data}), lambda data: zipped({"a.csv.gz": gzip.compress(data)})],
)
def test_an_archive_that_expands_past_the_limit_is_refused(pack, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2**21)

    with pytest.raises(TooLarge, match="limit"):
        read(bomb=pack(bytes(2**23)))


def test_a_damaged_file_is_read_or_refused_but_never_crashes(layouts):
    @given(st.sampled_from(list(layouts)), st.floats(0, 1), st.binary(max_size=6), st.integers(0, 6))
    def check(layout, place, junk, lost):
        name, data = next(iter(layouts[layout].items()))
        at = int(place * len(data))

        with contextlib.suppress(InvalidDataset, TooLarge):
            found = read(**{**layouts[layout], name: data[:at] + junk + data[at + lost :]})
            assert set(found.labels.tolist()) <= set("0123456789")

    check()
