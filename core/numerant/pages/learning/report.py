"""What came of learning, in figures and in words."""

from typing import Literal

from pydantic import BaseModel, Field

from numerant.pages.learning.changes import Changes

Stage = Literal["gathering", "training", "judging", "reading"]


class Taught(BaseModel):
    corrected: int = Field(default=0, description="Cells whose text a person gave or confirmed.")
    confirmed: int = Field(default=0, description="Cells that a sum bears out.")
    sure: int = Field(default=0, description="Cells that the network and their column made sure.")

    @property
    def cells(self) -> int:
        return self.corrected + self.confirmed + self.sure


class Judged(BaseModel):
    """On corrected and confirmed cells that it was not taught, with no help from columns or sums."""

    cells: int = 0
    wrong_before: int = 0
    wrong_after: int = 0


class Learning(BaseModel):
    status: Literal["queued", "running", "adopted", "no_better", "too_little", "failed", "cancelled", "undone"] = Field(
        description="Only `adopted` changes the readings."
    )
    summary: str = Field(description="In plain words.")
    stage: Stage | None = Field(default=None, description="While it is running.")
    progress: float = Field(default=1, description="From 0 to 1.")
    taught: Taught | None = None
    judged: Judged | None = None
    changes: Changes | None = Field(default=None, description="If it is no better, those that it would have made.")
    can_go_back: bool = Field(default=False, description="Whether DELETE would bring earlier readings back.")


QUEUED = Learning(status="queued", summary="It is waiting to learn.", progress=0)
CANCELLED = Learning(status="cancelled", summary="Learning was cancelled. The readings stay.")
UNDONE = Learning(status="undone", summary="The readings are as they were before it learnt.")
_DOING: dict[Stage, str] = {
    "gathering": "Gathering the cells that it is sure of.",
    "training": "Learning the writers' hands.",
    "judging": "Judging what it has learnt.",
    "reading": "Reading the pages again.",
}


def running(stage: Stage, done: float) -> Learning:
    return Learning(status="running", summary=_DOING[stage], stage=stage, progress=round(done, 3))


def failed(cause: str) -> Learning:
    return Learning(status="failed", summary=f"Learning failed, so the readings stay. {cause}")


def adopted(taught: Taught, judged: Judged, changes: Changes) -> Learning:
    sentences = [
        f"Learnt from {taught.cells:,} cells. {changes.changed:,} now read otherwise, and {changes.flagged_after:,} "
        f"are left to check, where there were {changes.flagged_before:,}."
    ]
    if judged.cells:
        sentences.append(misreadings(judged))
    return Learning(status="adopted", summary=" ".join(sentences), taught=taught, judged=judged, changes=changes)


def no_better(taught: Taught, judged: Judged, changes: Changes, reason: str) -> Learning:
    summary = f"What it learnt from {taught.cells:,} cells is no better, so the readings stay. {reason}"
    return Learning(status="no_better", summary=summary, taught=taught, judged=judged, changes=changes)


def too_little(taught: Taught, least: int) -> Learning:
    summary = f"Learning takes {least} sure or corrected numbers, and the stack has {taught.cells}. The readings stay."
    return Learning(status="too_little", summary=summary, taught=taught)


def misreadings(judged: Judged) -> str:
    return (
        f"Of {judged.cells:,} known cells that it was not taught, it misreads {judged.wrong_after:,}, "
        f"against {judged.wrong_before:,} before."
    )
