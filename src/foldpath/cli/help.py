"""`foldpath --help`."""

from foldpath.config.composer import Composer

_USAGE = """\
foldpath: which model, how complex, and how wrong will it be on new data?

Usage:
  foldpath                                  compare the model families on the Boston data
  foldpath FILE --target COLUMN             the same on your table
  foldpath study=tune model=knn seed=7      any study, with any setting changed
  foldpath -m study=tune seed=0,1,2         a sweep: one job for each combination
  foldpath predict RUN_DIRECTORY FILE       predict new rows with a run's model, into -o OUT.csv
  foldpath rerun RUN_DIRECTORY              repeat a run or a sweep exactly; or give its run id
  foldpath gallery                          run every classic study, and write an index page
  foldpath ui                               browse the runs in MLflow

Your table:
  --target COLUMN       what to predict
  --positive LABEL      the positive class; by default the rarer of two
  --weight COLUMN       how much each row counts, in every fit and loss
  --test FILE           rows kept apart, on which the delivered model is scored once
  --drop COLUMN         leave a column out; may be given several times
  --group COLUMN        rows that share its value stay on one side of every split
  --time COLUMN         always validate on later rows than those trained on
  --sheet NAME          the sheet of a workbook

Settings, as key=value:
  seed=0                determines every random draw
  metric=mae            the loss; by default mse, or brier for classes
  metric=cost           tune a threshold, for +costs.false_positive=1 +costs.false_negative=20
  study.models=[knn]    the families to compare; study.blend=false delivers just one
  budget=60             the seconds that a comparison may take
  rule=one_se           the simplest candidate within a standard error; by default min
  split=loo             {splits}
  objective=test_r2     the metric that a sweep ranks by, with direction=min or max
  formats=[pdf,tex]     figures and tables for a paper; also svg
  workers=1             processes for each job; ray spreads one job over a Ray cluster
  resume=true           skip the jobs that have finished before
  tracking=false        record nothing in MLflow
  experiment=NAME       the MLflow experiment; +tags.KEY=VALUE tags the run
  hydra.run.dir=DIR     where to write, instead of outputs/
  hydra/launcher=joblib run a sweep's jobs in parallel; also ray and submitit_slurm
  hydra/sweeper=optuna  search ranges such as interval(0,1), for hydra.sweeper.n_trials

Options:
  -m, --multirun        sweep over comma-separated values and range(start,stop)
  --cfg job             show every setting, and run nothing
  --config-dir DIR      your own study/, model/, data/ and split/ files, and Python modules
  --trust [NAME]        let someone else's stored run use code that is not built in
  --info                show how Hydra composes the config
  -sc install=bash      print the line that turns on completion in your shell
  --version, --help
"""


def help_text(composer: Composer) -> str:
    """The usage, then a line for each study, data set and model, the user's own included."""
    sections = [_USAGE.format(splits=", ".join(composer.names("split")))]
    for group, title in (("study", "Studies"), ("data", "Data"), ("model", "Models")):
        lines = []
        for name in composer.names(group):
            description = str(composer.written(group, name).get("description", ""))
            lines.append(f"  {name:<21} {' '.join(description.split())}".rstrip())
        sections.append("\n".join([f"{title} ({group}=NAME):", *lines, ""]))
    return "\n".join(sections)
