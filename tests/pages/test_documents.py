import io
import tracemalloc
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from helpers import zipped
from numerant import limits
from numerant.errors import InvalidImage, InvalidInput, TooLarge
from numerant.inputs.documents import Documents, load_page, single_page
from paper import file_of
from zips import crowded_zip


def shades(*levels):
    return [np.full((60, 40), level, np.uint8) for level in levels]


def shade(page):
    return int(round(page.picture.mean(), -1))


def outcomes(entries):
    for entry in entries:
        try:
            yield shade(entry.load())
        except (InvalidImage, TooLarge) as error:
            yield str(error)


def pdf_of(content=b"", size=b"200 200", more=b"", trailer=b""):
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 %b]/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Length %d>>stream\n%b\nendstream endobj\n%btrailer<</Root 1 0 R%b>>"
    ) % (size, len(content), content, more, trailer)


def test_folders_zips_pdfs_and_tiffs_give_their_pages_in_a_persons_order(tmp_path):
    inner = {"b.tif": file_of(*shades(50, 60), kind="TIFF"), "a.png": file_of(*shades(40)), "__MACOSX/a.png": b""}
    files = {"page10.png": file_of(*shades(30)), "page2.pdf": file_of(*shades(100, 110), kind="PDF")}
    for name, data in (files | {"z.zip": zipped(inner), "notes.txt": b"", ".hidden.png": b""}).items():
        (tmp_path / name).write_bytes(data)

    with Documents([("scans", tmp_path)]) as entries:
        found = [(entry.file, entry.number, shade(entry.load())) for entry in reversed(entries)][::-1]

    assert found == [
        *[("scans/page2.pdf", 1, 100), ("scans/page2.pdf", 2, 110), ("scans/page10.png", 1, 30)],
        *[("scans/z.zip/a.png", 1, 40), ("scans/z.zip/b.tif", 1, 50), ("scans/z.zip/b.tif", 2, 60)],
    ]
    assert entries.left_out == ["scans/notes.txt"]
    assert not entries[-1].path.exists()


@pytest.mark.parametrize("options", [{}, {"compression": "tiff_lzw"}, {"big_tiff": True}])
def test_any_page_of_a_tiff_loads_from_bytes_or_from_disk(tmp_path, options):
    (path := tmp_path / "scan.tif").write_bytes(file_of(*shades(30, 40, 50), kind="TIFF", **options))

    assert [shade(load_page(file, number)) for file in (path, path.read_bytes()) for number in (3, 1)] == [50, 30] * 2


def test_one_bad_file_or_page_fails_alone_with_its_reason():
    lock = b"5 0 obj<</Filter/Standard/V 1/R 2/P -4/O(%b)/U(%b)>>endobj\n" % (b"o" * 32, b"u" * 32)
    files = {
        "torn.pdf": b"%PDF-1.4\nnothing",
        "locked.pdf": pdf_of(more=lock, trailer=b"/Encrypt 5 0 R/ID[(a)(a)]"),
        "short.tif": file_of(*shades(30, 40), kind="TIFF")[:-1000],
        "torn.zip": b"PK\3\4",
        "good.png": file_of(*shades(50)),
    }

    with Documents((name, io.BytesIO(data)) for name, data in files.items()) as entries:
        torn, locked, first, second, archive, good = outcomes(entries)

    assert (first, good) == (30, 50)
    assert ["damaged" in torn, "encrypted" in locked, "damaged" in second, "zip is damaged" in archive] == [True] * 4


def test_a_huge_pdf_page_is_rendered_within_the_limit():
    assert limits.PAGE_PIXELS / 2 < load_page(pdf_of(size=b"14000 14000")).picture.size <= limits.PAGE_PIXELS


def test_a_pdf_page_that_takes_too_long_is_stopped_and_the_next_is_read(monkeypatch):
    slow = pdf_of(b"0 0 m 2000 2000 l 0 2000 l f\n" * 100_000, b"2000 2000")
    with monkeypatch.context() as patch, pytest.raises(TooLarge, match="seconds"):
        patch.setattr(limits, "PDF_SECONDS", 0.5)
        load_page(slow)

    assert shade(load_page(file_of(*shades(100), kind="PDF"))) == 100


def test_threads_get_their_own_pdf_pages():
    file = file_of(*shades(*range(100, 180, 10)), kind="PDF")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda number: shade(load_page(file, number)), range(1, 9))) == list(range(100, 180, 10))


@pytest.mark.parametrize("limit", ["PAGES", "UNPACKED_BYTES"])
def test_too_much_in_all_is_refused(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("scan.tif", file_of(*shades(30, 40, 50), kind="TIFF"))

    with pytest.raises(TooLarge):
        Documents([("scans.zip", io.BytesIO(file.getvalue()))])


def test_a_single_page_is_never_just_the_first_of_several():
    with pytest.raises(InvalidInput, match="2 pages"):
        single_page(file_of(*shades(30, 40), kind="PDF"))


def test_a_large_photo_keeps_its_own_size_for_boxes():
    Image.new("L", (4000, 6000), 200).save(file := io.BytesIO(), "JPEG")

    page = load_page(file.getvalue())

    assert (page.size, page.picture.shape) == ((4000, 6000), (3000, 2000))


def files_in(*files):
    with Documents((name, io.BytesIO(data)) for name, data in files) as entries:
        return [entry.file for entry in entries]


def test_an_unnumbered_scan_comes_before_its_numbered_copies(tmp_path):
    names = ["Scan.png", "Scan 2.png", "Scan 10.png", "Scans/1.png", "Scans 2/1.png"]
    files = dict.fromkeys(reversed(names), file_of(*shades(30)))
    zipfile.ZipFile(io.BytesIO(zipped(files))).extractall(tmp_path)

    with Documents([("z", tmp_path)]) as entries:
        assert [entry.file for entry in entries] == files_in(("z", zipped(files))) == [f"z/{name}" for name in names]


@pytest.mark.parametrize(
    ("name", "code_page"),
    [("調査/集計表.png", "cp932"), ("扫描件.png", "gbk"), ("Ведомость.png", "cp866"), ("Søren.png", "cp850")],
)
def test_names_in_a_zip_from_windows_are_as_explorer_showed_them(name, code_page):
    raw = name.encode(code_page)
    data = zipped({"Q" * len(raw): file_of(*shades(30))}).replace(b"Q" * len(raw), raw)

    assert files_in(("z", data)) == [f"z/{name}"]


def test_a_page_is_kept_though_its_name_is_too_short_to_show_its_code_page():
    data = zipped({"QQ.png": file_of(*shades(30)), "a.png": file_of(*shades(40))})

    assert len(files_in(("z", data.replace(b"QQ.png", "表.png".encode("cp932"))))) == 2


@pytest.mark.parametrize(
    ("dpi", "orientation", "size"),
    [
        ((204, 102), 1, (40, 120)),
        ((102, 204), 1, (80, 60)),
        ((204, 102), 6, (120, 40)),
        ((204, 196), 1, (40, 60)),
        ((300, 1), 1, (40, 60)),
    ],
)
def test_a_fax_has_the_shape_of_its_paper(dpi, orientation, size):
    page = load_page(file_of(*shades(30), kind="TIFF", dpi=dpi, tiffinfo={274: orientation}))

    assert page.size == page.picture.shape[::-1] == size


@pytest.mark.parametrize("nested", [False, True])
def test_a_zip_of_endless_entries_is_refused_before_they_take_memory(nested):
    data = crowded_zip(300_000)
    data = zipped({"inner.zip": data}) if nested else data

    tracemalloc.start()
    with pytest.raises(TooLarge, match="100,000 files"):
        files_in(("z", data))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < 3 * 300_000 * 51  # parsed, they take ten times their bytes


def test_zips_share_the_limit_on_entries(monkeypatch):
    monkeypatch.setattr(limits, "ZIP_ENTRIES", 100)

    with pytest.raises(TooLarge, match="100 files"):
        files_in(("a", crowded_zip(60)), ("b", crowded_zip(60)))


def test_a_member_that_could_inflate_without_bound_is_not_unpacked():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.png", file_of(*shades(30)))
    file.seek(0)

    with Documents([("z", file)]) as entries:
        assert "deflate" in entries[0].error


def test_a_long_name_keeps_its_end_and_two_uploads_of_one_name_stay_two_files():
    data = zipped({"x" * 65_000 + "end.png": file_of(*shades(30))})

    with Documents([("y" * 65_000 + ".zip", io.BytesIO(data)) for _ in range(2)]) as (first, second):
        assert first.file == second.file == "y" * 251 + ".zip/" + "x" * 248 + "end.png"
        assert first.path != second.path
