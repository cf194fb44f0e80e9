"""The one place where settings become a recognition engine."""

from voxgate.errors import SetupError
from voxgate.settings import Settings
from voxgate_models.background import Background
from voxgate_models.engine import Engine
from voxgate_models.neural.network import SpeakerNetwork


def build_models(settings: Settings) -> tuple[Background, SpeakerNetwork | None]:
    try:
        network = None
        if settings.neural_model:
            from voxgate_models.neural.source import load_network  # needs the optional runtime

            network = load_network(settings.neural_model)
        path = settings.background_model
        return Background.load(path) if path else Background.shipped(), network
    except ValueError as error:
        raise SetupError(str(error)) from error


def build_engine(settings: Settings) -> Engine:
    try:
        return Engine.load(*build_models(settings), settings.calibration)
    except ValueError as error:
        raise SetupError(str(error)) from error
