"""Random two-class truths on the unit square, each the vote of some labelled centres."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field, PositiveInt, model_validator

from foldpath.arrays import Array
from foldpath.settings import Number, Settings
from foldpath.solvers.neighbors import Voters

MOST_POINTS = 1_000_000

Points = Annotated[PositiveInt, Field(le=MOST_POINTS)]


@dataclass(frozen=True)
class Hypothesis:
    """The majority label of the `votes` nearest `centres`. `coin` seeds the toss for a tie."""

    centres: Array
    labels: Array
    votes: int
    coin: int

    def predict(self, X: Array) -> Array:
        """The label, 0 or 1, of each point of shape (n_points, 2)."""
        return Voters(self.centres, self.labels, 2, [self.votes]).winners(X, self.coin)[0]


class VotedCentres(Settings):
    """`centres` uniform points, each labelled by a fair coin, of which the nearest `votes` vote."""

    centres: Annotated[PositiveInt, Field(le=10_000)]
    votes: PositiveInt

    @model_validator(mode="after")
    def _check_votes(self) -> Self:
        if self.votes > self.centres:
            raise ValueError(f"votes ({self.votes}) cannot be more than centres ({self.centres})")
        return self

    def hypothesis(self, rng: np.random.Generator) -> Hypothesis:
        """Draw one."""
        centres, labels = rng.random((self.centres, 2)), rng.random(self.centres) < 0.5
        return Hypothesis(centres, labels, self.votes, coin_seed(rng))


class NoisyCentres(VotedCentres):
    """A point has its hypothesis's label with probability `fidelity`, and otherwise a coin's."""

    fidelity: Annotated[Number, Field(ge=0, le=1)]

    @property
    def floor(self) -> float:
        """The least error rate that any classifier can expect."""
        return (1 - self.fidelity) / 2

    def draw(self, n_train: int, n_test: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Draw a hypothesis and its points and labels, the training rows first."""
        hypothesis = self.hypothesis(rng)
        X, y = rng.random((n_train + n_test, 2)), rng.random(n_train + n_test) < 0.5
        # The points are independent, so it matters only how many of each set are faithful.
        first, last = rng.binomial(n_train, self.fidelity), rng.binomial(n_test, self.fidelity)
        faithful = slice(n_train - first, n_train + last)
        y[faithful] = hypothesis.predict(X[faithful])
        return X, y


def coin_seed(rng: np.random.Generator) -> int:
    """A seed for the tosses that settle tied votes."""
    return int(rng.bit_generator.random_raw())
