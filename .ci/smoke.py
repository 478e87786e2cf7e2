"""One trip through what differs between operating systems: processes, open files and media types.

The test suite needs Linux. This needs only the package, so it runs wherever that is installed.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from numerant import Client

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
NUMERANT = [sys.executable, "-m", "numerant_service"]
PATIENCE = 300  # seconds


def check(what: str, holds: object) -> None:
    if not holds:
        sys.exit(f"FAILED  {what}")
    print(f"ok      {what}", flush=True)


def serve(folder: Path) -> None:
    log, deadline = folder / "log.txt", time.monotonic() + PATIENCE
    with log.open("w") as file:
        server = subprocess.Popen([*NUMERANT, "serve", "--port", "0"], stdout=file, stderr=file)
    try:
        while not (found := re.search(r"http://\S+", log.read_text())):
            if server.poll() is not None or time.monotonic() > deadline:
                sys.exit("The server did not start.")
            time.sleep(0.2)
        with Client(found[0], timeout=PATIENCE) as client:
            check("a digit is read", client.predict(EXAMPLES / "seven.jpg").digit == 7)
            script = httpx.get(f"{found[0]}/static/main.js")
            check("scripts are served as scripts", script.headers["content-type"].startswith("text/javascript"))
            job = client.train(layers=[{"kind": "dense", "units": 24}], epochs=8)
            check("a network is trained", client.wait(job, PATIENCE)["accuracy"] > 0.5)
            stack = client.read_stack(EXAMPLES / "quizzes.pdf", output=folder / "stack.xlsx")
            check("a stack is read, and can be sampled", stack["pages_read"] == 3 and client.sample(stack, 1))
    except BaseException:
        print(log.read_text(), file=sys.stderr)
        raise
    finally:
        server.terminate()
        server.wait()


def extract_over_an_open_file(folder: Path) -> None:
    with (folder / "marks.xlsx").open("wb"):
        options = ["--form", EXAMPLES / "quiz.json", "-o", folder / "marks.xlsx"]
        subprocess.run([*NUMERANT, "extract", EXAMPLES / "quizzes.pdf", *options], timeout=PATIENCE)
    result = folder / ("marks (2).xlsx" if sys.platform == "win32" else "marks.xlsx")
    check("extract keeps its result while the output is open", result.exists() and result.stat().st_size)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        os.environ["NUMERANT_HOME"] = str(Path(name, "home"))
        serve(Path(name))
        extract_over_an_open_file(Path(name))
