"""Text in, suggestions out. Importing is cheap: torch loads with the first name that needs it."""

from typing import TYPE_CHECKING

from engine.config import MIN_EXAMPLES
from engine.evaluation import Evaluation, evaluate
from engine.networks.encoder_files import fetch_encoder

if TYPE_CHECKING:
    from engine.engine import Engine
    from engine.training.train import train

__all__ = ["MIN_EXAMPLES", "Engine", "Evaluation", "evaluate", "fetch_encoder", "train"]


def __getattr__(name: str) -> object:
    if name == "Engine":
        from engine.engine import Engine

        return Engine
    if name == "train":
        from engine.training.train import train

        return train
    raise AttributeError(f"module 'engine' has no attribute {name!r}")
