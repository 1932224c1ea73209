"""A sweeper that knows nothing of foldpath, written as Hydra's plugins are."""

from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from hydra.plugins.sweeper import Sweeper


class Countdown(Sweeper):
    """Launches `study.x` from `start` down to 1, one job at a time, and stops at a failure."""

    def __init__(self, start):
        self.start = start

    def setup(self, *, hydra_context, task_function, config):
        self.launcher = Plugins.instance().instantiate_launcher(
            hydra_context=hydra_context, task_function=task_function, config=config
        )

    def sweep(self, arguments):
        values = []
        for number, x in enumerate(range(self.start, 0, -1)):
            [job] = self.launcher.launch([[*arguments, f"study.x={x}"]], initial_job_idx=number)
            values.append(job.return_value)
        return values


ConfigStore.instance().store(
    "countdown", {"_target_": f"{__name__}.Countdown", "start": 3}, group="hydra/sweeper"
)
