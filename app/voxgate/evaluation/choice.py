"""From the names of systems to the systems themselves."""

from collections.abc import Sequence
from typing import Any

from voxgate.engine import build_engine, resolve_for_command
from voxgate.settings import Settings
from voxgate_models.published.catalogue import PUBLISHED
from voxgate_models.published.service import Voxgate
from voxgate_models.published.system import System

BUILT_IN, NEURAL = "voxgate", "voxgate-neural"


def chosen_systems(names: Sequence[str]) -> dict[str, System[Any]]:
    """With no names, all that can run. The service's own take their settings from the environment, as it does."""
    settings = Settings.load()
    known = [*PUBLISHED, BUILT_IN, NEURAL]
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"There is no system called {unknown[0]!r}. Choose from {', '.join(known)}.")
    if not names or NEURAL in names:
        settings = resolve_for_command(settings)  # a fallback must not be reported as the neural model
    if NEURAL in names and not settings.neural_model:
        raise ValueError(f"{NEURAL} needs a model. Set VOXGATE_NEURAL_MODEL to campplus or the path of an ONNX file.")
    names = names or [name for name in known if name != NEURAL or settings.neural_model]
    return {name: _system(name, settings) for name in dict.fromkeys(names)}


def _system(name: str, settings: Settings) -> System[Any]:
    if name in PUBLISHED:
        return PUBLISHED[name]()
    engine = build_engine(settings if name == NEURAL else settings.model_copy(update={"neural_model": None}))
    return Voxgate(engine, settings.max_false_accept)
