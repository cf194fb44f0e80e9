"""Every setting, read from `VOXGATE_…` environment variables."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from platformdirs import user_data_path
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from voxgate.audio.limits import AudioLimits
from voxgate.errors import SetupError, describe_faults

AUTO, BUILT_IN_ONLY = "auto", "none"
# A worker opens up to a dozen connections, and a stock PostgreSQL allows 100.
MOST_DEFAULT_WORKERS = 6

Secret = Annotated[SecretStr, Field(min_length=16)]
Wait = Annotated[float, Field(gt=0, le=365 * 24 * 3600)]


def usable_cores() -> int:
    """The cores that this process may run on, within a container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
    except (OSError, ValueError):
        return cores
    return max(1, min(cores, round(quota / period)))


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="VOXGATE_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True, allow_inf_nan=False
    )

    data_dir: Path = Field(default_factory=lambda: user_data_path("voxgate"))
    """Holds the SQLite file and generated secrets."""
    database_url: SecretStr | None = None
    """`postgresql://…`; the default is SQLite in `data_dir`."""

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=1, le=65535)
    workers: PositiveInt = Field(default_factory=lambda: min(usable_cores(), MOST_DEFAULT_WORKERS))
    tls_cert: Path | None = None
    """A PEM certificate chain. With `tls_key`, the service speaks HTTPS."""
    tls_key: Path | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    admin_key: Secret | None = None
    """Generated into `data_dir` if not set. Changing it revokes the old one."""
    encryption_key: Secret | None = None
    """Encrypts stored audio and models. Generated into `data_dir`, for an empty database only."""
    new_encryption_key: Secret | None = None
    """The key that `voxgate rotate-key` changes to. Generated into `data_dir` if `encryption_key` was."""

    require_consent: bool = False
    """No audio is enrolled for a speaker who has no `consent`."""
    idle_speaker_days: float | None = Field(None, gt=0, le=36500)
    """Erase a speaker who has been neither matched nor enrolled for this long."""
    event_days: float | None = Field(None, gt=0, le=36500)
    """Delete events older than this."""

    max_false_accept: float = Field(0.001, gt=0, lt=1)
    """The chance that one attempt by a stranger is admitted, whatever the gallery's size."""
    neural_model: str | None = AUTO
    """`auto`, `campplus`, the path of an ONNX file, or `none`, which is read as None: the built-in encoder."""
    background_model: Path | None = None
    """A file from `voxgate train-background`, in place of the one that ships."""
    calibration: Path | None = None
    """A calibration file, in place of the one that ships."""

    lockout_failures: PositiveInt = 5
    """Failures in a row at a door key, after which further tries wait."""
    lockout_seconds: Wait = 30
    """The first wait, which doubles up to `lockout_max_seconds` while failures go on."""
    lockout_max_seconds: Wait = 900
    lockout_forget_seconds: Wait = 3600
    """Failures are forgotten once the door has been open this long without another."""
    replay_days: float = Field(30, gt=0, le=36500)
    """How long the fingerprint of a recording recognised at a door is kept."""

    max_request_bytes: PositiveInt = AudioLimits.request_bytes
    max_clip_seconds: PositiveFloat = AudioLimits.clip_seconds
    max_request_clips: PositiveInt = AudioLimits.request_clips
    max_request_seconds: PositiveFloat = AudioLimits.request_seconds
    max_speaker_seconds: PositiveFloat = 1800
    upload_stall_seconds: PositiveFloat = AudioLimits.upload_stall_seconds

    @classmethod
    def load(cls, **flags: Any) -> Self:
        """The environment's settings, overridden by the flags that were given."""
        try:
            return cls(**{name: value for name, value in flags.items() if value is not None})
        except ValidationError as error:
            faults = [
                {**fault, "loc": [f"VOXGATE_{name}".upper() for name in fault["loc"]]} for fault in error.errors()
            ]
            raise SetupError(describe_faults(faults)) from None

    @property
    def audio_limits(self) -> AudioLimits:
        return AudioLimits(
            request_bytes=self.max_request_bytes,
            clip_seconds=self.max_clip_seconds,
            request_clips=self.max_request_clips,
            request_seconds=self.max_request_seconds,
            upload_stall_seconds=self.upload_stall_seconds,
        )

    @property
    def sqlite_file(self) -> Path:
        return self.data_dir / "voxgate.db"

    @property
    def admin_key_file(self) -> Path:
        return self.data_dir / "admin.key"

    @property
    def encryption_key_file(self) -> Path:
        return self.data_dir / "encryption.key"

    @property
    def new_encryption_key_file(self) -> Path:
        return self.data_dir / "new-encryption.key"

    @property
    def url(self) -> str:
        """Where a program on this machine reaches the service."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"{'https' if self.tls_cert else 'http'}://{f'[{host}]' if ':' in host else host}:{self.port}"

    @field_validator("data_dir", "tls_cert", "tls_key", "background_model", "calibration")
    @classmethod
    def _expand_home(cls, path: Path | None) -> Path | None:
        return path and path.expanduser()

    @field_validator("neural_model")
    @classmethod
    def _read_model_name(cls, name: str | None) -> str | None:
        if name is not None and name.lower() in (AUTO, BUILT_IN_ONLY):
            return AUTO if name.lower() == AUTO else None
        return name

    @field_validator("admin_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        if key and not all("!" <= character <= "~" for character in key.get_secret_value()):
            raise ValueError("use ASCII characters and no spaces, because it travels in a header")
        return key

    @model_validator(mode="after")
    def _tls_is_complete(self) -> Self:
        if (self.tls_cert is None) != (self.tls_key is None):
            raise ValueError("set VOXGATE_TLS_CERT and VOXGATE_TLS_KEY together")
        return self
