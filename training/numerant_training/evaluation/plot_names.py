"""The pictures of a version, named apart from `plots` so that listing them needs no Matplotlib."""

from typing import Literal

PlotName = Literal["curves", "confusion", "bands", "misread", "weights", "histogram", "lambda"]
