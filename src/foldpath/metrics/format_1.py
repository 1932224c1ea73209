"""The metrics of a run stored in format 1, under today's names.

Format 1 put a score such as R² in `test_loss`, `baseline_loss`, `test_low` and `test_high`.
"""

from collections.abc import Mapping
from typing import Any

from foldpath.metrics.measures import METRICS, metric_for, named_metric

_TUNING = ("tune", "iris_knn", "ionosphere_tree")


def upgraded_metrics(metrics: Mapping[str, float], config: Mapping[str, Any]) -> dict[str, float]:
    """The metrics of a format 1 run, or of one of its children, given the run's resolved config.

    Those of a user's own trial are unchanged. Apply it once, to the metrics as they were stored.
    """
    study, found = config.get("study") or {}, dict(metrics)
    module, _, trial = str(study.get("trial")).rpartition(".")
    if not module.startswith("foldpath.") or trial not in ("compare", "boston_table", *_TUNING):
        return found
    if trial == "boston_table":
        metric = METRICS["mse"]
    elif name := study.get("metric", config.get("metric")):
        metric = named_metric(name)
    else:
        metric = metric_for(None, int(found.get("classes", "test_error" in found)))

    own = {"cv": f"cv_{metric.name}", "test": f"test_{metric.name}"}
    if trial == "boston_table":
        own["test"] = "tuned_mse" if "tuned_mse" in found else "test_mean"
    if trial in ("compare", "boston_table"):
        own["baseline"] = f"baseline_{metric.name}"
    if "baseline_loss" in found:
        found.setdefault(f"baseline_{metric.name}", found["baseline_loss"])
    losses = {
        f"{part}_loss": metric.as_loss(found[key]) for part, key in own.items() if key in found
    }
    if metric.higher_is_better and "test_low" in found:
        low, high = (metric.as_loss(found[end]) for end in ("test_high", "test_low"))
        losses |= {"test_low": low, "test_high": high}
    return found | losses
