"""`GridSearchCV`, on paths."""

import time
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, _fit_context, is_classifier
from sklearn.metrics._scorer import _MultimetricScorer
from sklearn.model_selection import GridSearchCV, check_cv
from sklearn.model_selection._validation import _fit_and_score, _warn_or_raise_about_fit_failures
from sklearn.utils import get_tags
from sklearn.utils._param_validation import Interval
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import _check_method_params, indexable

from foldpath.engine.folds import Recorder, draw_folds
from foldpath.errors import FoldpathError, first_line
from foldpath.sklearn_search.best_candidate import (
    NoBestCandidate,
    Substitute,
    has_failed,
    lacks_a_score,
    usable_candidates,
    within_one_se,
)
from foldpath.sklearn_search.dispatch import divide_work, run_tasks
from foldpath.sklearn_search.eligibility import Eligibility, Plan, check_eligibility, plan_search
from foldpath.sklearn_search.refit import BestCandidate
from foldpath.sklearn_search.scores import ScoreTable, score_paths
from foldpath.sklearn_search.shared_steps import Cell, batches, fit_batch
from foldpath.sklearn_search.verification import describe_solvers, verify_sample


class PathSearchCV(GridSearchCV):
    """`GridSearchCV`, fitting a whole path of candidates at once wherever it can.

    It has every argument, method and attribute of `sklearn.model_selection.GridSearchCV`. What no
    path reproduces is refitted by scikit-learn, and `solvers_` says why. A candidate whose fit
    failed or whose score is undefined is never chosen.

    Parameters
    ----------
    estimator, param_grid, scoring, n_jobs, cv, verbose, pre_dispatch, error_score, \
return_train_score
        As for `GridSearchCV`.
    refit : bool, str or callable
        As for `GridSearchCV`, or, with one scorer, "one_se": the simplest candidate whose mean
        score is within one standard error of the best.
    return_predictions : bool
        Keep the best candidate's out-of-fold predictions. This fits it once more on each fold.
    verify : bool or int
        Refit this many candidates (5 for True) the ordinary way, the best among them, and raise
        `AssertionError` if a path breaks its guarantee.
    allow_ties : bool
        Take a path that is equal to refitting only up to ties, as a tree's depth path is, even
        though `random_state` is set.

    Attributes
    ----------
    solvers_ : list of dicts
        One for each way in which scores were found: the `solver` (a path's name, or "refit"), its
        `guarantee`, the `reason` for refitting, the indices of its `candidates`, and the number of
        `fits` (candidates times folds) that it accounts for.
    oof_rows_ : array of shape (n_held_out,)
        With `return_predictions`, the rows that the folds held out, in rising order. For k-fold
        splits that is every row once.
    oof_predictions_ : array of shape (n_held_out,) or (n_held_out, n_targets)
    oof_probabilities_ : array of shape (n_held_out, n_classes), for a classifier that has them
    """

    error_score: float | str
    _parameter_constraints: dict[str, list[Any]] = {
        **GridSearchCV._parameter_constraints,
        "return_predictions": ["boolean"],
        "verify": ["boolean", Interval(Integral, 0, None, closed="left")],
        "allow_ties": ["boolean"],
    }

    def __init__(
        self,
        estimator: BaseEstimator,
        param_grid: Any,
        *,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        return_predictions: bool = False,
        verify: bool | int = False,
        allow_ties: bool = False,
    ) -> None:
        super().__init__(
            estimator,
            param_grid,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.return_predictions = return_predictions
        self.verify = verify
        self.allow_ties = allow_ties

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Score every candidate on every fold, and refit the best. See `GridSearchCV.fit`."""
        if self.return_predictions and not self.refit:
            raise FoldpathError("return_predictions needs a best candidate; set refit")
        if self.refit in ("1se", "one-se", "onese") and not isinstance(self.scoring, dict):
            raise FoldpathError(f'no rule refit="{self.refit}"; did you mean "one_se"?')
        for name in [name for name in vars(self) if name.startswith("oof_")]:
            delattr(self, name)
        plan = plan_search(self, y)
        given: Any = self.error_score
        if isinstance(given, Real) and not np.isnan(float(given)):
            self.error_score = Substitute(given)
        try:
            on_paths = any(group.path_type for group in plan.groups)
            if on_paths or plan.shares_steps or self.return_predictions:
                self._fit_planned(plan, X, y, params)
            else:
                self._hand_over(plan.all_refitted(), X, y, params)
        except NoBestCandidate:
            self._find_cause(plan, X, y, params)
            raise
        finally:
            self.error_score = given
            for working in ("_folds", "_outcomes"):  # the folds are as long as the data
                self.__dict__.pop(working, None)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = get_tags(self.estimator).target_tags.multi_output
        return tags

    def _find_cause(self, plan: Plan, X: Any, y: Any, params: Mapping[str, Any]) -> None:
        """With no best candidate, raise the error that left one without a score, if any did."""
        X, y = indexable(X, y)
        routed = self._get_routed_params_for_fit(_check_method_params(X, params))
        for index, _ in [cell for cell, each in self._outcomes.items() if each["fit_error"]][:1]:
            # If the data are at fault, the estimator's own complaint says how.
            BestCandidate(self.estimator, plan.candidates[index]).fit(X, y, routed.estimator.fit)
        unscored = [cell for cell, each in self._outcomes.items() if lacks_a_score(each)]
        for index, fold in unscored[:1]:
            self.error_score = "raise"
            try:
                self._refits([(index, fold)], plan, X, y, self._get_scorers()[0], routed)
            except Exception as error:
                raise NoBestCandidate(
                    f"no candidate is best, because each fails on some fold; on fold {fold}, "
                    f"{plan.candidates[index]} fails with: {first_line(error)}"
                ) from error

    def _hand_over(self, eligible: Eligibility, X: Any, y: Any, params: Mapping[str, Any]) -> None:
        super().fit(X, y, **params)
        self.solvers_ = describe_solvers(eligible, self.n_splits_, {})

    @_fit_context(prefer_skip_nested_validation=False)
    def _fit_planned(self, plan: Plan, X: Any, y: Any, params: Mapping[str, Any]) -> None:
        scorers, metric = self._get_scorers()
        X, y = indexable(X, y)
        routed = self._get_routed_params_for_fit(_check_method_params(X, params))
        eligible = check_eligibility(self.estimator, plan.groups, X, y, scorers, routed)
        if eligible.groups or plan.shares_steps:
            self._choose(self._scores(plan, eligible, X, y, scorers, routed), metric, eligible, X)
        else:
            self._hand_over(eligible, X, y, params)
        if not self.refit:
            return
        chosen = BestCandidate.of(self.estimator, self.best_params_, self.best_index_, eligible)
        if eligible.groups or plan.shares_steps:
            began = time.perf_counter()
            model = chosen.fit(X, y, routed.estimator.fit)
            self.best_estimator_, self.refit_time_ = model, time.perf_counter() - began
            if hasattr(model, "feature_names_in_"):
                self.feature_names_in_ = model.feature_names_in_
        if self.return_predictions:
            found = chosen.out_of_fold(
                self.best_estimator_, X, y, self._folds, routed.estimator.fit, self.n_jobs
            )
            self.__dict__.update({f"oof_{name}_": values for name, values in found.items()})

    def _scores(
        self, plan: Plan, eligible: Eligibility, X: Any, y: Any, scorers: Any, routed: Any
    ) -> Mapping[str, Any]:
        """`cv_results_`. `GridSearchCV.fit` has no place to put scores that it did not fit."""
        cv = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        self.n_splits_ = cv.get_n_splits(X, y, **routed.splitter.split)
        folds = self._folds = draw_folds(cv, self.n_splits_, X, y, routed.splitter.split)
        self.multimetric_ = isinstance(scorers, _MultimetricScorer)
        self.scorer_ = scorers._scorers if self.multimetric_ else scorers
        names = list(self.scorer_) if self.multimetric_ else ["score"]
        count, train = len(plan.candidates), bool(self.return_train_score)
        if self.verbose > 0:
            fits = f"totalling {count * len(folds)} fits"
            print(f"Fitting {len(folds)} folds for each of {count} candidates, {fits}")
        table, groups = ScoreTable(names, train, count, len(folds)), eligible.groups
        if folds.leave_one_out and not train:
            groups = [each for each in groups if not table.enter_left_out(each, eligible, X, folds)]
        tasks = list(divide_work(groups, len(folds), self.n_jobs))
        work = partial(score_paths, eligible, X, y, folds, train)
        for results in run_tasks(work, tasks, self.n_jobs, self.pre_dispatch):
            table.enter(results)
        self.solvers_ = describe_solvers(eligible, len(folds), table.refits)
        for each in self.solvers_ if self.verbose else ():
            print(f"{each['fits']} fits: {each['solver']} ({each['reason'] or each['guarantee']})")
        cells = [(index, fold) for index in eligible.reasons for fold in range(len(folds))]
        outcomes = self._refits(sorted([*cells, *table.refits]), plan, X, y, scorers, routed)
        table.raise_faults(outcomes)
        for cell, outcome in outcomes.items():
            table.enter_refit(*cell, outcome)
        self._outcomes = outcomes
        return super()._format_results(plan.candidates, len(folds), [table.as_outcome()])

    def _refits(
        self, cells: Sequence[Cell], plan: Plan, X: Any, y: Any, scorers: Any, routed: Any
    ) -> dict[Cell, Any]:
        """Hand the (candidate, fold) pairs that no path scored to scikit-learn."""
        if not cells:
            return {}
        folds, count = self._folds, len(plan.candidates)
        fit = partial(
            _fit_and_score,
            scorer=scorers,
            verbose=self.verbose,
            return_train_score=self.return_train_score,
            return_times=True,
            error_score=self.error_score,
        )
        given = {"X": X, "y": y, "fit_params": routed.estimator.fit}
        given["score_params"] = routed.scorer.score

        def calls(batch: Sequence[Cell]) -> list[Any]:
            train, test = folds[fold := batch[0][1]]
            shared = {**given, "train": train, "test": test, "split_progress": (fold, len(folds))}
            own = [
                {"parameters": plan.candidates[index], "candidate_progress": (index, count)}
                for index, _ in batch
            ]
            return [(plan.steps[i], shared | each) for (i, _), each in zip(batch, own, strict=True)]

        parts = list(batches(cells, plan.steps, effective_n_jobs(self.n_jobs)))
        done = Parallel(self.n_jobs, pre_dispatch=self.pre_dispatch)(
            delayed(fit_batch)(fit, self.estimator, calls(batch)) for batch in parts
        )
        outcomes = dict(zip(chain(*parts), chain(*done), strict=True))
        on_paths = [{"fit_error": None}] * (count * len(folds) - len(cells))
        _warn_or_raise_about_fit_failures([*outcomes.values(), *on_paths], self.error_score)
        return outcomes

    def _choose(
        self, results: Mapping[str, Any], metric: str, eligible: Eligibility, X: Any
    ) -> None:
        best = None
        if self.refit or not self.multimetric_:
            best = self.best_index_ = self._select_best_index(self.refit, metric, results)
            self.best_params_ = results["params"][best]
            if not callable(self.refit):
                self.best_score_ = results[f"mean_test_{metric}"][best]
        if self.verify:
            verify_sample(eligible, X, self._folds, self.verify, best)
        self.cv_results_ = results

    def _run_search(self, evaluate_candidates: Any, *, callback_ctx: Any = None) -> None:
        recorder = Recorder(self._checked_cv_orig)
        super()._run_search(partial(evaluate_candidates, cv=recorder), callback_ctx=callback_ctx)
        self._folds = recorder.folds

    def _format_results(
        self, candidate_params: Any, n_splits: int, out: Any, more_results: Any = None
    ) -> Any:
        self._outcomes = {divmod(position, n_splits): each for position, each in enumerate(out)}
        return super()._format_results(candidate_params, n_splits, out, more_results)

    def _select_best_index(self, refit: Any, refit_metric: str, results: Mapping[str, Any]) -> Any:
        if callable(refit):
            return super()._select_best_index(refit, refit_metric, results)
        failed = np.zeros(len(results["params"]), dtype=bool)
        for (index, _), outcome in self._outcomes.items():
            failed[index] |= has_failed(outcome, refit_metric)
        usable = usable_candidates(results, refit_metric, failed, self._folds)
        if refit == "one_se" and refit_metric == "score" and self.n_splits_ > 1:
            return within_one_se(results, usable, self.estimator, self.param_grid)
        return np.where(usable, results[f"mean_test_{refit_metric}"], -np.inf).argmax()
