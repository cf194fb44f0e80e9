"""The one place where settings become a recognition engine."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from voxgate.errors import SetupError
from voxgate.settings import AUTO, Settings
from voxgate.terminal import note
from voxgate_models.encoders.built_in.encoder import BuiltInEncoder
from voxgate_models.encoders.encoder import Encoder
from voxgate_models.encoders.neural.encoder import NeuralEncoder
from voxgate_models.encoders.neural.network import CAMPPLUS
from voxgate_models.encoders.neural.source import load_network
from voxgate_models.engine import Engine

DOWNLOAD_SECONDS = 45  # how long `auto` waits for the 28 MB of CAM++ before it serves without

ModelFiles = Mapping[str, str | None]
"""The settings that say which files an engine is built from, by name, as the database records them."""


class Choice(NamedTuple):
    settings: Settings
    """With `auto` replaced by the encoder that it stands for."""
    failure: str | None = None
    """Why `auto` could not have CAM++, with the remedy. None unless it fell back to the built-in encoder."""

    @property
    def warning(self) -> str | None:
        return self.failure and (
            "CAM++ is not available, so the built-in encoder is in use. It turns away many more members who speak "
            f"on another day, in noise or by telephone. {self.failure} Then restart: nobody has to enrol again. "
            "To keep the built-in encoder without this warning, set VOXGATE_NEURAL_MODEL=none."
        )


def choose_encoder(settings: Settings) -> Choice:
    """`auto` is CAM++ if it is cached or can be downloaded, and runs with these settings; else the built-in encoder."""
    if settings.neural_model != AUTO:
        return Choice(settings)
    neural = settings.model_copy(update={"neural_model": CAMPPLUS})
    try:
        build_engine(neural, DOWNLOAD_SECONDS)
    except SetupError as error:
        return Choice(settings.model_copy(update={"neural_model": None}), str(error))
    return Choice(neural)


def resolve_for_command(settings: Settings) -> Settings:
    """Choose the encoder that a new service would use, and tell the user if that is a fallback."""
    choice = choose_encoder(settings)
    if choice.warning:
        note(choice.warning)
    return choice.settings


def build_encoder(settings: Settings, download_seconds: float | None = None) -> Encoder:
    """It is also what `calibrate` fits for, so the calibration that it will replace has no say in `auto`."""
    settings = resolve_for_command(settings.model_copy(update={"calibration": None}))
    try:
        built_in = BuiltInEncoder.load(settings.background_model)
        if not settings.neural_model:
            return built_in
        return NeuralEncoder(load_network(settings.neural_model, download_seconds), built_in)
    except ValueError as error:
        raise SetupError(str(error)) from error


def build_engine(settings: Settings, download_seconds: float | None = None) -> Engine:
    settings = resolve_for_command(settings)
    try:
        engine = Engine.load(build_encoder(settings, download_seconds), settings.calibration)
        engine.calibration.require_rate(settings.max_false_accept)
    except ValueError as error:
        raise SetupError(str(error)) from error
    return engine


def is_neural(engine_version: str | None) -> bool:
    """A neural engine's version ends in `+` and the network's identity."""
    return "+" in (engine_version or "")


def encoder_name(settings: Settings) -> str:
    return Path(settings.neural_model).name if settings.neural_model else "built-in"


def model_files(settings: Settings) -> ModelFiles:
    """Paths are made absolute, because the next start may be from another folder."""
    files = settings.model_dump(include={"neural_model", "background_model", "calibration"})
    return {
        name: file if file in (None, CAMPPLUS) else str(Path(file).expanduser().absolute())
        for name, file in files.items()
    }


def find_engine(settings: Settings, version: str, recorded: ModelFiles | None) -> tuple[Engine, Settings] | None:
    """The engine that made the stored models, and its settings, if it can still run here. It downloads nothing."""
    for candidate in _candidates(settings, version, recorded):
        with suppress(SetupError):
            if (engine := build_engine(_from_cache(candidate))).version == version:
                return engine, candidate
    return None


def _candidates(settings: Settings, version: str, recorded: ModelFiles | None) -> Iterator[Settings]:
    if recorded:
        paths = {name: file and Path(file) for name, file in recorded.items()}
        yield settings.model_copy(update=paths | {"neural_model": recorded["neural_model"]})
        return
    # Nothing is recorded after a restore. The encoder is then likely to be one of the two that need no path.
    likely = settings.model_copy(update={"neural_model": CAMPPLUS if is_neural(version) else None})
    yield likely
    if settings.background_model or settings.calibration:
        yield likely.model_copy(update={"background_model": None, "calibration": None})


def _from_cache(settings: Settings) -> Settings:
    """Name CAM++ by its cached file, so that loading it cannot start a download."""
    if settings.neural_model != CAMPPLUS:
        return settings
    try:
        from huggingface_hub import try_to_load_from_cache

        from voxgate_models.encoders.neural.download import CAMPPLUS as PIN
    except ImportError as error:
        raise SetupError("The neural extra is not installed.") from error
    path = try_to_load_from_cache(PIN.repository, PIN.filename, revision=PIN.revision)
    if not isinstance(path, str):
        raise SetupError("CAM++ is not in the cache.")
    return settings.model_copy(update={"neural_model": path})
