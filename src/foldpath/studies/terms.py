"""What the terms in a comparison's or a tuning's report mean, for `Result.glossary`."""

from collections.abc import Iterable
from typing import Literal

from foldpath.metrics.measures import METRICS
from foldpath.metrics.metric import Metric
from foldpath.selection.family import Family
from foldpath.selection.paired import MARGIN, Verdict

_MEASURES = {
    "mse": "the mean squared error, in which large misses count most.",
    "rmse": "the square root of the mean squared error, in the target's units.",
    "mae": "the mean size of a miss, in the target's units.",
    "rmsle": "the root mean squared error of log(1 + target), roughly a relative error.",
    "r2": "the share of the target's variance that is explained: 1 is perfect, 0 is guessing.",
    "brier": "the squared error of the predicted probabilities; 0 is perfect.",
    "log_loss": "an error of the probabilities that punishes confident mistakes; 0 is perfect.",
    "error": "the share of rows given the wrong class.",
    "accuracy": "the share of rows given the right class.",
    "balanced_error": "the error rate with every class counting equally.",
    "auc": "how often a row of a class is ranked above one outside it: 1 is perfect, 0.5 chance.",
    "f1": "high only if most positive rows are found and most flags are right; 1 is perfect.",
    "average_precision": "the share of flags that are right, over all thresholds; 1 is perfect.",
    "cost": "the mean cost of the mistakes, at the prices given.",
}

_METHOD = {
    "baseline": "a guess that learns nothing from the columns, which a useful model must beat.",
    "blend": "a weighted average of several models' predictions.",
    "family": "one kind of model, whose settings (hyperparameters) are tuned.",
    "candidate": "one choice of a family's settings.",
    "grid": "the settings that are tried.",
    "penalty": "how strongly a model is held back from fitting noise; more is simpler.",
    "relative penalty": "the penalty as a share of the least one that drops every column.",
    "held-out": "kept from a model while it learns, to score it fairly.",
    "outer split": "one round of testing: some rows are held out, and the others tune and fit.",
    "cross-validation": "the rows are cut into parts (folds), and each is held out in turn.",
    "forward validation": "each period is predicted from earlier rows alone.",
    "validation": "scoring candidates on rows that they did not learn from, to choose one.",
    "stratified": "each part has the same mix of classes.",
    "95% interval": "the range in which the true figure probably lies, given so many rows.",
    "prediction interval": "the range that should hold one new row's actual value.",
    "standard error": "about how far a figure would move with another sample of rows.",
    "loss": "the measure of error that is minimised.",
    "MSLE": "the mean squared error of log(1 + target).",
    "threshold": "the least probability at which a row is flagged as the positive class.",
    "residual": "the actual value less the prediction.",
    "calibration": "whether what is given a probability of 70% happens 70% of the time.",
    "against the best": f'"{Verdict.WORSE}" is by more than chance, "{Verdict.AS_GOOD}" is within '
    f'{MARGIN:.0%}, and "{Verdict.UNDECIDED}" means that these rows cannot tell.',
    "splits won": "how many rounds of testing chose the model, before seeing their held-out rows.",
}


def glossary_of(families: Iterable[Family]) -> dict[str, str]:
    """The measures, the terms of the method, and these families by their descriptions."""
    described = {each.name: _description(each) for each in families if each.description}
    return described | {METRICS[name].label: text for name, text in _MEASURES.items()} | _METHOD


def best_of(metric: Metric) -> Literal["min", "max"]:
    """Which of a metric's values is the best, for `Result.best`."""
    return "max" if metric.higher_is_better else "min"


def _description(family: Family) -> str:
    logged = family.scale is not None and family.scale.offset is not None
    return family.description.rstrip(".") + (", on the target's logarithm." if logged else ".")
