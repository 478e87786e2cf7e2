"""Asking PP-OCRv6, which runs in an environment of its own."""

import json
import subprocess
from pathlib import Path

from benchmarks import rig


def read(files: list[Path], *options: str) -> dict:
    """Its `answers`, and the CPU `seconds_each`. peers/ocr.py explains the options."""
    command = [*rig.SERVER_CORE, rig.peer_python("ocr"), rig.HERE / "peers/ocr.py", *options]
    return json.loads(subprocess.check_output(command, input="\n".join(map(str, files)), text=True))
