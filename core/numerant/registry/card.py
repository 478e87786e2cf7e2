"""`card.json`: what a version is, how it was made and how good it is."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field, model_validator

from numerant.preprocessing import Preprocessing
from numerant.registry.imported.tensors import Tensors
from numerant.tasks import TASKS, Task, TaskName
from numerant.tasks.base import ModelVersion
from numerant.tasks.digit import DIGITS

TRAINED_FORMAT = 2
FORMAT = 3  # adds `tensors`. Only imported versions have it: a release that reads up to 2 must not try to run them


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


class ConfusedSymbols(BaseModel):
    truth: str = Field(description="Empty for a symbol that was added.")
    predicted: str = Field(description="Empty for a symbol that was dropped.")
    count: int


class SymbolConfusion(BaseModel):
    """Each reading is lined up with the nearest spelling of its label, so `28,0` for `28` adds nothing."""

    symbols: list[str] = Field(description="What each row and column stands for. The last is empty: no symbol.")
    matrix: list[list[int]] = Field(
        description="Rows are the truth. The last column counts dropped symbols, and the last row added ones."
    )
    most_confused: list[ConfusedSymbols]
    error_rate: float = Field(description="Changed, dropped and added symbols, for each true symbol.")


class CoveragePoint(BaseModel):
    threshold: float
    coverage: float = Field(description="The share of answers at or above the threshold.")
    error: float = Field(description="The share of those answers that are wrong.")


class Evaluation(BaseModel):
    dataset: str = Field(description="The data that these figures were measured on.")
    samples: int
    accuracy: float = Field(description="A whole number is right if it has its label's value, as `28,0` has `28`'s.")
    accuracy_interval: tuple[float, float] = Field(description="95% Wilson interval.")
    confusion_matrix: list[list[int]] = Field(description="Rows are the truth and columns the prediction.")
    per_class: list[DigitScores]
    most_confused: list[ConfusedPair]
    coverage: list[CoveragePoint]
    calibration_error: float = Field(description="The mean gap between confidence and accuracy, in ten bins.")
    exact_match: float | None = Field(default=None, description="The share of whole numbers read just as labelled.")
    symbol_confusion: SymbolConfusion | None = Field(default=None, description="For whole numbers.")


class Curves(BaseModel):
    """Losses leave out penalties, dropout and distortions, so the two are comparable."""

    epoch: list[int] = []
    train_loss: list[float] = []
    validation_loss: list[float] = []
    train_accuracy: list[float] = []
    validation_accuracy: list[float] = []
    kept_epoch: int = Field(default=0, description="The epoch whose weights the version holds.")


class Card(BaseModel):
    """Serving needs the fields down to `threshold`. Those from `recipe` on are known only if we trained it."""

    format: int = TRAINED_FORMAT
    model: str
    version: str
    created: datetime
    files: dict[str, str] = Field(description="SHA-256 of each file.")
    task: TaskName
    alphabet: str = Field(description="The symbols that the network's outputs stand for, in order.")
    side: int = Field(description="The input's height, and for a single digit its width.")
    preprocessing: Preprocessing
    tensors: Tensors | None = Field(default=None, description="Only for an imported file.")
    threshold: float = Field(description="The least confidence that has the status `ok`.")

    evaluation: Evaluation
    credits: list[str] = []

    recipe: dict[str, Any] | None = None
    parent: str | None = Field(default=None, description="The model/version that this one was fine-tuned from.")
    classes: int | None = Field(default=None, description="The size of the network's output layer.")
    seed: int | None = None
    data_fingerprint: str | None = None
    training_samples: int | None = None
    parameters: int | None = None
    training_seconds: float | None = None
    curves: Curves = Curves()

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, fields: Any) -> Any:
        """It named no task or alphabet, since its preprocessing settled both."""
        if isinstance(fields, dict) and fields.get("format") == 1:
            task, alphabet = (
                ("number", "0123456789.,-?") if fields.get("preprocessing") == "line-1" else ("digit", DIGITS)
            )
            return {"task": task, "alphabet": alphabet, **fields}
        return fields

    @property
    def origin(self) -> ModelVersion:
        return ModelVersion(self.model, self.version, self.threshold)

    @property
    def title(self) -> str:
        return f"{self.model}/{self.version}"

    @property
    def l2(self) -> float | None:
        strength: float | None = (self.recipe or {}).get("regularization", {}).get("l2")
        return strength

    def as_task(self) -> Task[Any, Any]:
        return TASKS[self.task](self.preprocessing, self.side, self.alphabet)
