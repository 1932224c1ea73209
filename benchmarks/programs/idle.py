"""The trial of study/idle.yaml."""

from foldpath.settings import Settings
from foldpath.studies.result import Result


def idle(settings: Settings, seed: int) -> Result:
    return Result("Nothing", [f"The seed is {seed}."], {"test_loss": seed})
