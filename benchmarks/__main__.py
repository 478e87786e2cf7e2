import argparse
import importlib
import tempfile
from pathlib import Path

SPEED = [
    "serving",
    "grpc_serving",
    "shadow",
    "images",
    "reading",
    "training",
    "bodies",
    "uploads",
    "scaling",
    "footprint",
]
OTHERS = [
    "accuracy",
    "pages",
    "quality",
    "text",
    "self_training",
    "fine_tuning",
    "learning",
    "soak",
    "questions",
    "history",
]

parser = argparse.ArgumentParser("python -m benchmarks", description="Run it on an otherwise idle machine.")
parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {SPEED + OTHERS}; by default {SPEED}")
for part in parser.parse_args().parts or SPEED:
    if part not in SPEED + OTHERS:
        parser.error(f"there is no part {part!r}")
    with tempfile.TemporaryDirectory() as home:
        print(f"\n## {part}\n", flush=True)
        importlib.import_module(f"benchmarks.{part}").run(Path(home))
