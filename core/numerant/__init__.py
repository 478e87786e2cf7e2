"""Read handwritten digits: `Classifier` in this process, `Client` over HTTP."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# onnxruntime's Linux wheels send telemetry unless this is set before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from numerant.classifier import Classifier
    from numerant.client import Client

__all__ = ["Classifier", "Client"]
__version__ = "0.6.0"


def __getattr__(name: str) -> Any:
    """Import on first use, which keeps `numerant --help` quick."""
    if name not in __all__:
        raise AttributeError(f"module 'numerant' has no attribute {name!r}")
    return getattr(import_module(f"numerant.{name.lower()}"), name)
