"""The one place where settings become a recognition engine."""

from voxgate.errors import SetupError
from voxgate.settings import Settings
from voxgate_models.engine import Engine


def build_engine(settings: Settings) -> Engine:
    try:
        network = None
        if settings.neural_model:
            from voxgate_models.neural.source import load_network  # needs the optional runtime

            network = load_network(settings.neural_model)
        return Engine.load(background=settings.background_model, network=network, calibration=settings.calibration)
    except ValueError as error:
        raise SetupError(str(error)) from error
