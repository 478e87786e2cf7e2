"""How the requests that name no version are shared out: among the live version, a canary and a shadow."""

import secrets
from datetime import UTC, datetime

from pydantic import BaseModel, ConfigDict, Field


class Canary(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    version: str
    share: float = Field(ge=0, le=1, strict=True, description="Of the requests that name no version, from 0 to 1.")


class Shadow(BaseModel):
    model_config = Canary.model_config

    version: str


class Split(BaseModel):
    model_config = Canary.model_config

    canary: Canary | None = Field(default=None, description="It answers its share in the live version's place.")
    shadow: Shadow | None = Field(default=None, description="It reads copies, and answers nobody.")

    @property
    def by_role(self) -> dict[str, str]:
        return {role: entry.version for role, entry in (("canary", self.canary), ("shadow", self.shadow)) if entry}

    def without(self, version: str) -> "Split":
        return self.model_copy(update={role: None for role, each in self.by_role.items() if each == version})


class Trial(BaseModel):
    """A split, for as long as the same versions take part in it, so that their counts cover the same time."""

    split: Split
    live: str
    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    since: datetime = Field(default_factory=lambda: datetime.now(UTC))

    @property
    def by_role(self) -> dict[str, str]:
        return {"live": self.live, **self.split.by_role}

    def counts_folder(self, name: str) -> str:
        return f"traffic/{name}/{self.id}"


def next_trial(before: Trial | None, live: str, split: Split) -> Trial | None:
    if not split.by_role:
        return None
    trial = Trial(split=split, live=live)
    return before.model_copy(update={"split": split}) if before and before.by_role == trial.by_role else trial
