"""A Hydra callback that notes what it is told."""

from pathlib import Path

from hydra.experimental.callback import Callback


class Diary(Callback):
    def on_job_end(self, config, job_return, **_):
        self.note(config, job_return.status.name)

    def on_multirun_end(self, config, **_):
        self.note(config, "end")

    def note(self, config, word):
        with Path(config.hydra.runtime.cwd, "diary").open("a") as diary:
            diary.write(word + "\n")


class Values(Callback):
    def on_job_end(self, config, job_return, **_):
        with Path(config.hydra.runtime.cwd, "values").open("a") as file:
            file.write(f"{job_return.return_value}\n")
