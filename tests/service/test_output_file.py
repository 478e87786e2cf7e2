"""What `numerant extract` does when its output cannot be replaced."""

import json
import os

import pytest

from helpers import numerant
from numerant_service.cli.output_file import OutputFile
from stacking import small_table


def test_a_file_that_is_open_elsewhere_stays_and_the_result_takes_a_free_name_beside_it(tmp_path, monkeypatch):
    def as_on_windows(source, target):
        raise PermissionError(13, "Access is denied")

    for name in ("marks.xlsx", "marks (2).xlsx"):
        (tmp_path / name).write_bytes(b"old")
    monkeypatch.setattr(os, "replace", as_on_windows)

    with (output := OutputFile(tmp_path / "marks.xlsx")).writing() as file:
        file.write(b"new")

    found = {each.name: each.read_bytes() for each in tmp_path.iterdir()}
    assert found == {"marks.xlsx": b"old", "marks (2).xlsx": b"old", "marks (3).xlsx": b"new"}
    assert (output.path.name, "open in another program" in output.diversion) == ("marks (3).xlsx", True)


def test_a_run_that_is_stopped_leaves_only_the_last_result(tmp_path):
    (tmp_path / "marks.csv").write_bytes(b"old")

    with pytest.raises(KeyboardInterrupt), OutputFile(tmp_path / "marks.csv").writing() as file:
        file.write(b"half")
        raise KeyboardInterrupt

    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_extract_says_where_its_result_went_and_fails_so_that_no_script_takes_the_old_one(home, tmp_path):
    (tmp_path / "page.png").write_bytes(small_table())
    (tmp_path / "out.json").mkdir()  # which no system lets a file replace

    done = numerant(home, "extract", "page.png", "-o", "out.json", cwd=tmp_path, check=False)

    assert (done.returncode, "Wrote out (2).json" in done.stderr) == (1, True)
    assert [row["file"] for row in json.loads((tmp_path / "out (2).json").read_text())] == ["page.png"] * 2
