"""Comparing a path's predictions with those of refitting, as strictly as its guarantee allows."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from foldpath.arrays import Array
from foldpath.engine.fitting import Fit, fit_groups
from foldpath.engine.folds import Folds
from foldpath.engine.path import UnsupportedData, take_rows
from foldpath.engine.plan import Group, seeded, settings_key
from foldpath.engine.refit import RefitPath, UnconvertedRefitPath

type Outputs = dict[str, Array]

TOLERANCES = {"exact": 1e-6, "converged": 1e-4, "ties": 1e-6}
"""Relative to the target's spread for predictions, and to 1 for the scores of classes."""

_ROUNDING = 1e-13
_MOST_TIE_BREAKS = 24


class BrokenGuarantee(AssertionError):
    """A path's predictions differ from refitting by more than its guarantee allows."""


@dataclass(frozen=True)
class Comparison:
    """The data on which paths are held to refitting: `folds` are (training, test) rows."""

    X: Any
    y: Array
    folds: Sequence[tuple[Array, Array]]
    weights: Array | None = None

    def check(self, group: Group, chosen: Mapping[int, Sequence[int]] | None = None) -> int:
        """Raise `BrokenGuarantee`, or return the number of fits that were compared.

        `chosen` maps a fold to the positions in the group to refit there; by default, all on all.
        A fold that the path refuses is left out, because a search refits it.
        """
        # The path must draw the same random numbers as the refits.
        *head, last = (seeded(clone(step), 0) for step in (*group.head, group.estimator))
        group = replace(group, head=head, estimator=last)
        trains = self.folds.trains if isinstance(self.folds, Folds) else [t for t, _ in self.folds]
        compared = 0
        for fit in fit_groups([group], self.X, self.y, trains, self.weights):
            if chosen is not None and fit.fold > max(chosen):
                break
            positions = range(len(group.indices)) if chosen is None else chosen.get(fit.fold, ())
            if not positions:
                continue
            found = self._predictions(fit)
            if isinstance(found, UnsupportedData):
                continue
            if isinstance(found, Exception):
                every = range(len(group.indices))
                if not any(isinstance(self._refit(fit, each), Exception) for each in every):
                    raise BrokenGuarantee(f"{_name(group)} fails where refitting works") from found
                continue
            self._check_fold(fit, positions, found)
            compared += len(positions)
        return compared

    def _check_fold(self, fit: Fit, positions: Sequence[int], found: Outputs) -> None:
        """A repeated candidate needs no second refit if the path gives it the same outputs."""
        passed: dict[Hashable, Outputs] = {}
        for position in positions:
            key = settings_key(fit.group.candidates[position])
            own = {method: values[position] for method, values in found.items()}
            if key not in passed or not all(np.array_equal(own[k], passed[key][k]) for k in own):
                self._check_one(fit, position, own)
            passed[key] = own

    def _check_one(self, fit: Fit, position: int, found: Outputs) -> None:
        assert fit.group.path_type is not None
        guarantee = fit.group.path_type.guarantee
        candidate = dict(fit.group.candidates[position])
        subject = f'{_name(fit.group)} ("{guarantee}") at {candidate} on fold {fit.fold}'
        expected = self._refit(fit, position)
        if isinstance(expected, Exception):
            if not any(each.dtype.kind == "f" and np.isnan(each).all() for each in found.values()):
                raise BrokenGuarantee(f"{subject} predicts where refitting fails") from expected
            return
        for method, output in expected.items():
            if found[method].shape != output.shape:
                shapes = f"{found[method].shape}, not {output.shape}"
                raise BrokenGuarantee(f"{subject}: {method} has shape {shapes}")
        wrong = self._differing(fit, found, expected)
        if not wrong.any() or (guarantee == "ties" and self._tied(fit, position, found, expected)):
            return
        row = wrong.argmax()
        details = "; ".join(f"{k} gives {found[k][row]}, not {v[row]}" for k, v in expected.items())
        raise BrokenGuarantee(
            f"{subject} differs from refitting on {wrong.sum()} of {len(wrong)} rows: {details}"
        )

    def _tied(self, fit: Fit, position: int, found: Outputs, first: Outputs) -> bool:
        """Whether refits with other seeds and row orders account for the difference.

        The rows on which the path matches no refit must be no more than those on which two refits
        differ. So where there are no ties, it must match exactly.
        """
        unexplained = self._differing(fit, found, first)
        allowed = 0
        for seed in range(1, _MOST_TIE_BREAKS + 1):
            other = self._refit(fit, position, seed)
            if not isinstance(other, Exception):
                unexplained &= self._differing(fit, found, other)
                allowed = max(allowed, self._differing(fit, other, first).sum())
            if unexplained.sum() <= allowed:
                return True
        return False

    def _refit(self, fit: Fit, position: int, seed: int = 0) -> Outputs | Exception:
        """One candidate fitted the ordinary way. A seed other than 0 breaks ties another way."""
        group, rows = fit.group, self.folds[fit.fold][0]
        assert group.path_type is not None
        candidate = dict(group.candidates[position])
        if group.path_type.guarantee == "converged":
            candidate |= group.path_type.convergence(clone(group.estimator).set_params(**candidate))
        if seed and hasattr(group.estimator, "random_state"):
            candidate["random_state"] = seed
        if seed and not group.head:  # earlier steps may depend on the order
            rows = np.random.default_rng(seed).permutation(rows)
        weights = self.weights
        if seed and "weights" in group.path_type.accepts:
            # The same problem, rounded differently: rounding settles some ties for every seed.
            nudge = 1 + 1e-9 * np.random.default_rng(seed).random()
            weights = nudge * (np.ones(len(self.y)) if weights is None else weights)
        reference = UnconvertedRefitPath if "unconverted" in group.path_type.accepts else RefitPath
        single = replace(group, path_type=reference, indices=[0], candidates=[candidate])
        with warnings.catch_warnings(action="ignore"):
            (refit,) = fit_groups([single], self.X, self.y, [rows], weights)
            predictions = self._predictions(replace(refit, fold=fit.fold))
        return (
            predictions
            if isinstance(predictions, Exception)
            else {k: v[0] for k, v in predictions.items()}
        )

    def _predictions(self, fit: Fit) -> Outputs | Exception:
        if fit.error is not None:
            return fit.error
        predictions = {}
        try:
            X_test = fit.transform(take_rows(self.X, self.folds[fit.fold][1]))
            for method in ("predict", "predict_proba", "decision_function"):
                if hasattr(fit.group.estimator, method):
                    predictions[method] = np.asarray(getattr(fit.path, method)(X_test))
        except Exception as error:
            return error
        return predictions

    def _differing(self, fit: Fit, found: Outputs, expected: Outputs) -> Array:
        """Which test rows have different predictions."""
        assert fit.group.path_type is not None
        tolerance = TOLERANCES[fit.group.path_type.guarantee]
        if not is_classifier(fit.group.estimator):
            y = np.asarray(self.y, dtype=float)
            return _apart(found["predict"], expected["predict"], tolerance, y.mean(0), y.std(0))
        wrong: Array = found["predict"] != expected["predict"]
        scores = [(found[name], each) for name, each in expected.items() if name != "predict"]
        for ours, theirs in scores:
            # Rounding may decide between classes whose scores are level but not identical.
            wrong &= ~(_level(theirs, tolerance) & _apart(ours, theirs, 0, rounding=0))
        for ours, theirs in scores:
            wrong |= _apart(ours, theirs, tolerance)
        return wrong


def _apart(
    found: Array,
    expected: Array,
    tolerance: float,
    centre: Array | float = 0.0,
    spread: Array | float = 1.0,
    rounding: float = _ROUNDING,
) -> Array:
    with np.errstate(invalid="ignore"):
        allowed = tolerance * (spread + abs(expected - centre)) + rounding * abs(expected)
        close = (abs(found - expected) <= allowed) | (found == expected)
    close |= np.isnan(found) & np.isnan(expected)
    return ~close.reshape(len(close), -1).all(axis=1)


def _level(scores: Array, tolerance: float) -> Array:
    """The rows whose two best classes have the same score, within the tolerance."""
    if scores.ndim == 1 or scores.shape[1] == 1:
        return abs(scores.ravel()) <= tolerance
    second, best = np.sort(scores, axis=1)[:, -2:].T
    return best - second <= 2 * tolerance * (1 + abs(best))


def _name(group: Group) -> str:
    return getattr(group.path_type, "__name__", "")
