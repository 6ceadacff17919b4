"""Guessing answers by cross-validation, and naming what gave them away."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from benchmark.shortcuts.features import Features

FOLDS = 5
MOST_WORDS = 20_000

Flags = NDArray[np.bool_]


class Score(NamedTuple):
    value: float  # the mean of the two answers' recalls, so 0.5 is chance at any balance
    error: float  # standard, over groups


class Trial:
    """One probe's view of some samples."""

    def __init__(
        self,
        answers: Sequence[bool],
        groups: Sequence[int],
        rows: Sequence[Features],
        texts: Sequence[str] = (),
    ) -> None:
        self.answers, self.groups = np.array(answers), np.unique(groups, return_inverse=True)[1]
        self.names, self.numbers = list(rows[0]), np.array([list(row.values()) for row in rows], float)
        self.weights = np.where(self.answers, 0.5 / self.answers.sum(), 0.5 / (~self.answers).sum())
        self.phrases, self.found = [], None
        if texts:  # the vocabulary knows nothing of the answers, so all folds may share it
            counter = CountVectorizer(
                token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), binary=True, max_features=MOST_WORDS
            )
            self.found = counter.fit_transform(texts)
            self.phrases = list(counter.get_feature_names_out())

    def _folds(self) -> list[tuple[Any, Any]]:
        """Groups in random order, those with a true sample first, are dealt in turn."""
        has_true, has_false = (np.bincount(self.groups, side) > 0 for side in (self.answers, ~self.answers))
        dealt = np.lexsort((np.random.default_rng(0).random(len(has_true)), has_false, has_true))
        fold = (np.argsort(dealt) % FOLDS)[self.groups]
        return [(np.flatnonzero(fold != n), np.flatnonzero(fold == n)) for n in range(FOLDS)]

    def _models(self) -> Iterator[tuple[Any, Any]]:
        linear = LogisticRegression(class_weight="balanced", solver="liblinear", random_state=0)
        trees = RandomForestClassifier(30, min_samples_leaf=5, class_weight="balanced", random_state=0)
        yield make_pipeline(StandardScaler(), linear), self.numbers
        yield trees, self.numbers
        if self.found is not None:
            yield linear, self.found

    def _scored(self, guesses: Flags) -> Score:
        right = guesses == self.answers
        recalls = np.where(self.answers, right[self.answers].mean(), right[~self.answers].mean())
        residues = np.bincount(self.groups, self.weights * (right - recalls))
        # A few groups that are all guessed right do not make the error nil.
        return Score(float(self.weights @ right), float(np.sqrt((residues**2).sum() + len(residues) ** -2)))

    def score(self) -> Score:
        """The models vote. Reporting the best of them would overstate what is only luck."""
        options = {"y": self.answers, "cv": self._folds(), "method": "predict_proba"}
        chances = [cross_val_predict(*model, **options)[:, 1] for model in self._models()]
        return self._scored(np.mean(chances, axis=0) > 0.5)

    def culprit(self) -> dict[str, Any]:
        """The feature that tells the most by itself, and its mean for each answer. A phrase wins a tie."""
        tree = DecisionTreeClassifier(max_depth=2, class_weight="balanced", random_state=0)
        columns = {name: self.numbers[:, n] for n, name in enumerate(self.names)}
        if self.found is not None:
            gaps = np.abs(self.found.T @ np.where(self.answers, self.weights, -self.weights)).round(9)
            best = min(np.flatnonzero(gaps == gaps.max()), key=lambda n: len(self.phrases[n].split()))
            columns = {
                f'the phrase "{self.phrases[best][:80]}"': self.found[:, best].toarray().ravel()
            } | columns

        def alone(name: str) -> float:
            column = columns[name][:, None]
            return round(self._scored(tree.fit(column, self.answers).predict(column)).value, 2)

        name = max(columns, key=alone)
        true, false = (float(columns[name][side].mean()) for side in (self.answers, ~self.answers))
        return {"name": name, "true": true, "false": false}
