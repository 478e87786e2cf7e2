"""`card.json`: what a version is, how it was made and how good it is."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from numerant.preprocessing import Preprocessing

FORMAT = 1


class DigitScores(BaseModel):
    digit: int
    support: int
    precision: float
    recall: float
    f1: float


class ConfusedPair(BaseModel):
    truth: int
    predicted: int
    count: int


class CoveragePoint(BaseModel):
    threshold: float
    coverage: float = Field(description="The share of answers at or above the threshold.")
    error: float = Field(description="The share of those answers that are wrong.")


class Evaluation(BaseModel):
    dataset: str = Field(description="The data that these figures were measured on.")
    samples: int
    accuracy: float = Field(description="For a model of whole numbers, the share read exactly.")
    accuracy_interval: tuple[float, float] = Field(description="95% Wilson interval.")
    confusion_matrix: list[list[int]] = Field(description="Rows are the truth and columns the prediction.")
    per_class: list[DigitScores]
    most_confused: list[ConfusedPair]
    coverage: list[CoveragePoint]
    calibration_error: float = Field(description="The mean gap between confidence and accuracy, in ten bins.")


class Curves(BaseModel):
    """Losses leave out penalties, dropout and distortions, so the two are comparable."""

    epoch: list[int] = []
    train_loss: list[float] = []
    validation_loss: list[float] = []
    train_accuracy: list[float] = []
    validation_accuracy: list[float] = []
    kept_epoch: int = Field(default=0, description="The epoch whose weights the version holds.")


class Card(BaseModel):
    format: int = FORMAT
    model: str
    version: str
    created: datetime
    parent: str | None = Field(description="The model/version that this one was fine-tuned from.")
    files: dict[str, str] = Field(description="SHA-256 of each file.")
    side: int = Field(description="The input's height, and for a single digit its width.")
    preprocessing: Preprocessing
    classes: int
    threshold: float = Field(description="The least confidence that has the status `ok`.")
    recipe: dict[str, Any]
    seed: int
    data_fingerprint: str
    training_samples: int
    credits: list[str]
    parameters: int
    training_seconds: float
    curves: Curves
    evaluation: Evaluation

    @property
    def reads_numbers(self) -> bool:
        return self.preprocessing == "line-1"
