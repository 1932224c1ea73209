"""`GridSearchCV`, on paths."""

import time
from collections.abc import Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, _fit_context, clone, is_classifier
from sklearn.metrics._scorer import _MultimetricScorer
from sklearn.model_selection import GridSearchCV, ParameterGrid, check_cv
from sklearn.model_selection._validation import _fit_and_score, _warn_or_raise_about_fit_failures
from sklearn.utils import get_tags
from sklearn.utils._param_validation import Interval
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import _check_method_params, indexable

from foldpath.errors import FoldpathError
from foldpath.selection.audit import describe_solvers, verify_sample
from foldpath.selection.out_of_fold import out_of_fold
from foldpath.selection.path import Candidate
from foldpath.selection.scoreboard import Scoreboard, divide_work, score_paths
from foldpath.selection.serving import Service, plan_search, serve
from foldpath.selection.splitter import Splitter
from foldpath.selection.winner import NoBestCandidate, usable_candidates, within_one_se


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

    @_fit_context(prefer_skip_nested_validation=False)
    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Score every candidate on every fold, and refit the best. See `GridSearchCV.fit`."""
        if self.return_predictions and not self.refit:
            raise FoldpathError("return_predictions needs a best candidate; set refit")
        for name in [name for name in vars(self) if name.startswith("oof_")]:
            delattr(self, name)
        candidates = list(ParameterGrid(self.param_grid))
        groups = plan_search(self, candidates, y)
        service = Service({index: group.reason for group in groups for index in group.indices})
        routed = None
        if self.return_predictions or any(group.path_type for group in groups):
            scorers, metric = self._get_scorers()
            X, y = indexable(X, y)
            routed = self._get_routed_params_for_fit(_check_method_params(X, params))
            service = serve(self.estimator, groups, y, scorers, routed)
        try:
            if service.groups:
                self._search_paths(candidates, service, X, y, scorers, metric, routed)
            else:
                super().fit(X, y, **params)
                self.solvers_ = describe_solvers(service, self.n_splits_, {})
            if self.return_predictions and routed:
                best, folds = self.best_estimator_, self._splitter.folds
                found = out_of_fold(best, X, y, folds, routed.estimator.fit, self.n_jobs)
                self.__dict__.update({f"oof_{name}_": values for name, values in found.items()})
        except NoBestCandidate:
            if self._failed.any():
                # If the data are at fault, the estimator's own complaint says how.
                routed = routed or self._get_routed_params_for_fit(params)
                self._fitted(candidates[self._failed.argmax()], X, y, routed)
            raise
        finally:
            for working in ("_splitter", "_failed"):  # the folds are as long as the data
                self.__dict__.pop(working, None)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = get_tags(self.estimator).target_tags.multi_output
        return tags

    def _search_paths(
        self,
        candidates: list[Candidate],
        service: Service,
        X: Any,
        y: Any,
        scorers: Any,
        metric: str,
        routed: Any,
    ) -> None:
        """What `GridSearchCV.fit` does, which has no place to put scores that it did not fit."""
        cv = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        self.n_splits_ = cv.get_n_splits(X, y, **routed.splitter.split)
        self._splitter = Splitter(cv)
        folds = self._splitter.checked(self.n_splits_, X, y, **routed.splitter.split)
        self.multimetric_ = isinstance(scorers, _MultimetricScorer)
        self.scorer_ = scorers._scorers if self.multimetric_ else scorers
        names = list(self.scorer_) if self.multimetric_ else ["score"]
        board = Scoreboard(names, bool(self.return_train_score), len(candidates), len(folds))
        # Paths spend their time in compiled code, and often finish before a process could start.
        tasks = divide_work(service.groups, len(folds), effective_n_jobs(self.n_jobs))
        for entries in Parallel(self.n_jobs, pre_dispatch=self.pre_dispatch, prefer="threads")(
            delayed(score_paths)(task, service, X, y, folds, bool(self.return_train_score))
            for task in tasks
        ):
            board.enter(entries)
        self.solvers_ = describe_solvers(service, len(folds), board.refits)
        for each in self.solvers_ if self.verbose else ():
            cause = each["reason"] or each["guarantee"]
            print(f"{each['fits']} of {board.scores[0, 0].size} fits: {each['solver']} ({cause})")
        cells = [(index, fold) for index in service.reasons for fold in range(len(folds))]
        if cells := sorted([*cells, *board.refits]):
            self._refit_cells(board, cells, candidates, X, y, scorers, routed)
        results = super()._format_results(candidates, len(folds), [board.as_outcome()])
        self._failed, best = board.failed, None
        if self.refit or not self.multimetric_:
            best = self.best_index_ = self._select_best_index(self.refit, metric, results)
            self.best_params_ = candidates[best]
            if not callable(self.refit):
                self.best_score_ = results[f"mean_test_{metric}"][best]
        if self.verify:
            verify_sample(service, X, folds, self.verify, best)
        if self.refit:
            began = time.perf_counter()
            model = self._fitted(self.best_params_, X, y, routed)
            self.best_estimator_, self.refit_time_ = model, time.perf_counter() - began
            if hasattr(model, "feature_names_in_"):
                self.feature_names_in_ = model.feature_names_in_
        self.cv_results_ = results

    def _fitted(self, candidate: Candidate, X: Any, y: Any, routed: Any) -> BaseEstimator:
        model = clone(self.estimator).set_params(**clone(candidate, safe=False))
        model.fit(*([X] if y is None else [X, y]), **routed.estimator.fit)
        return model

    def _refit_cells(
        self,
        board: Scoreboard,
        cells: Sequence[tuple[int, int]],
        candidates: Sequence[Candidate],
        X: Any,
        y: Any,
        scorers: Any,
        routed: Any,
    ) -> None:
        """Hand the (candidate, fold) pairs that no path served to scikit-learn."""
        folds = self._splitter.folds
        outcomes = Parallel(self.n_jobs, pre_dispatch=self.pre_dispatch)(
            delayed(_fit_and_score)(
                clone(self.estimator),
                X,
                y,
                scorer=scorers,
                train=folds[fold][0],
                test=folds[fold][1],
                verbose=self.verbose,
                parameters=candidates[index],
                fit_params=routed.estimator.fit,
                score_params=routed.scorer.score,
                return_train_score=self.return_train_score,
                return_times=True,
                split_progress=(fold, len(folds)),
                candidate_progress=(index, len(candidates)),
                error_score=self.error_score,
            )
            for index, fold in cells
        )
        served = [{"fit_error": None}] * (len(candidates) * len(folds) - len(cells))
        _warn_or_raise_about_fit_failures(outcomes + served, self.error_score)
        for cell, outcome in zip(cells, outcomes, strict=True):
            board.enter_refit(*cell, outcome)

    def _run_search(self, evaluate_candidates: Any, *, callback_ctx: Any = None) -> None:
        self._splitter = Splitter(self._checked_cv_orig)
        evaluate = partial(evaluate_candidates, cv=self._splitter)
        super()._run_search(evaluate, callback_ctx=callback_ctx)

    def _format_results(
        self, candidate_params: Any, n_splits: int, out: Any, more_results: Any = None
    ) -> Any:
        failures = [each["fit_error"] is not None for each in out]
        self._failed = np.asarray(np.reshape(failures, (-1, n_splits)).any(axis=1))
        return super()._format_results(candidate_params, n_splits, out, more_results)

    def _select_best_index(self, refit: Any, refit_metric: str, results: Mapping[str, Any]) -> Any:
        if callable(refit):
            return super()._select_best_index(refit, refit_metric, results)
        usable = usable_candidates(results, refit_metric, self._failed, self._splitter.folds)
        if refit == "one_se" and refit_metric == "score" and self.n_splits_ > 1:
            return within_one_se(results, usable, self.estimator, self.param_grid)
        return np.where(usable, results[f"mean_test_{refit_metric}"], -np.inf).argmax()
