"""Settings, read from NUMERANT_* environment variables."""

import difflib
import os
import re
from pathlib import Path
from typing import Annotated

import platformdirs
from pydantic import Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from numerant.errors import InvalidInput

PREFIX = "NUMERANT_"
PATH_PREFIX = re.compile(r"(/(?!\.+(/|$))[\w.~-]+)+", re.ASCII)  # never //host or /.., which would lead a link away
# Kubernetes sets these for every service whose name starts with "numerant".
_NOT_SETTINGS = re.compile(
    r"(\w+_)?(SERVICE_HOST=|SERVICE_PORT(_\w+)?=|PORT=(TCP|UDP|SCTP)://|PORT_\d+_(TCP|UDP|SCTP))"
)

FINDER_MODEL, TEXT_MODEL = "finder", "text"  # which reading a page takes, beside the one for numbers


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("numerant"))
    data_path: Annotated[tuple[Path, ...], NoDecode] = ()
    database_url: str | None = Field(default=None, repr=False)
    storage_url: str | None = None

    digits8_model: str = "digits8"
    digits28_model: str = "digits28"
    numbers_model: str = "numbers"

    api_key: SecretStr | None = None
    predict_key: SecretStr | None = None
    protect_predictions: bool = False
    treat_as_loopback: bool = False
    cors_origins: Annotated[tuple[str, ...], NoDecode] = ()
    root_path: str = ""
    keep_alive: int = Field(default=620, gt=0)  # Google's balancers keep a connection for 600 s, and most others for 60
    access_log: bool = False
    body_timeout: float = Field(default=30, gt=0)
    worker_lease: float = Field(default=20, gt=0)

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @field_validator("predict_key")
    @classmethod
    def _differs_from_the_api_key(cls, key: SecretStr | None, others: ValidationInfo) -> SecretStr | None:
        if key and key == others.data.get("api_key"):
            raise ValueError(f"it must differ from {PREFIX}API_KEY, or whoever holds it may do everything")
        return key

    @field_validator("root_path")
    @classmethod
    def _plain_path(cls, path: str) -> str:
        if (path := f"/{path.strip('/')}".rstrip("/")) and not PATH_PREFIX.fullmatch(path):
            raise ValueError("it must be a path such as /digits, of letters, digits and . _ ~ -")
        return path

    @field_validator("data_path", mode="before")
    @classmethod
    def _split_folders(cls, value: object) -> object:
        return value.split(os.pathsep) if isinstance(value, str) else value

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split_origins(cls, value: object) -> object:
        return [origin.strip(" /") for origin in value.split(",")] if isinstance(value, str) else value


def load_settings() -> Settings:
    """As `Settings()`, but a bad value is reported by its variable's name, and is not echoed.

    A variable that is no setting is refused too: a misspelt one would quietly leave its default in force.
    """
    _refuse_unknown_variables()
    try:
        return Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        raise InvalidInput(f"{PREFIX}{str(fault['loc'][0]).upper()}: {cause}.") from None


def _refuse_unknown_variables() -> None:
    known = [name.upper() for name in Settings.model_fields]
    for variable, value in sorted(os.environ.items()):
        if not (value and variable.upper().startswith(PREFIX)):
            continue
        name = variable.upper().removeprefix(PREFIX)
        if name in known or _NOT_SETTINGS.match(f"{name}={value.upper()}"):
            continue
        if name in ("HOST", "PORT", "WORKERS"):
            advice = f"Use `numerant serve --{name.lower()}`."
        elif close := difflib.get_close_matches(name, known, n=1):
            advice = f"Did you mean {PREFIX}{close[0]}?"
        else:
            advice = f"Unset it, or use one of {', '.join(PREFIX + each for each in known)}."
        raise InvalidInput(f"{variable} is not a setting. {advice}")
