import subprocess
import sys
import zipfile

from helpers import ROOT, TINY, Server


def test_a_wheel_built_from_the_sdist_serves_and_trains_outside_the_checkout(home, tmp_path, monkeypatch):
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    where = "from numerant.registry import SHIPPED; print(SHIPPED)"

    assert subprocess.check_output([sys.executable, "-c", where], text=True, cwd=home).startswith(str(tmp_path))
    with Server(home) as server:
        assert server.post("/predict", content=(ROOT / "examples" / "seven.jpg").read_bytes()).json()["digit"] == 7
        assert [server.get(path).status_code for path in ("/", "/static/main.js", "/openapi.json")] == [200] * 3
        assert server.train({"base": "regularized8", **TINY})["promoted"]
