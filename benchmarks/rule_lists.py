"""What a rule list catches in its riskiest tenth of rows, against boosting and other miners."""

from typing import Any

import numpy as np
import pandas as pd

import dtexp
from benchmarks.common import print_table
from benchmarks.yardstick import CREDIT_SETS, SETS, Fold, folds


def _caught(truth: np.ndarray, risks: np.ndarray) -> float:
    """The share of the positives in the top tenth. Tied rows at its edge count in proportion."""
    tier = np.unique(-risks, return_inverse=True)[1]
    rows, hits = (np.append(0, np.cumsum(np.bincount(tier, each))) for each in (None, truth))
    return np.interp(len(truth) / 10, rows, hits) / truth.sum()


def _by_best_rule(fires: list[tuple[np.ndarray, np.ndarray]], fold: Fold) -> np.ndarray:
    """A peer's rules, each with its training and test rows, rank a row by the most precise."""
    rates = [(fold.y[train].sum() + 0.5) / (train.sum() + 1) * test for train, test in fires]
    return np.max([np.zeros(len(fold.test_y)), *rates], axis=0)


def _skope(fold: Fold, n_conditions: int) -> np.ndarray:
    from imodels import SkopeRulesClassifier

    own, fires = fold.with_dummies(), []
    # Its default asks for a precision of a half, which finds nothing where positives are rare.
    model = SkopeRulesClassifier(precision_min=fold.y.mean(), n_estimators=20, random_state=0)
    model.fit(own.X.to_numpy(), own.y, feature_names=list(own.X))
    for rule in map(str, model.rules_):
        if (size := rule.count(" and ") + 1) <= n_conditions:
            n_conditions -= size
            fires.append((own.X.eval(rule).to_numpy(), own.test_X.eval(rule).to_numpy()))
    return _by_best_rule(fires, fold)


def _ripper(fold: Fold, n_conditions: int) -> np.ndarray:
    from wittgenstein import RIPPER

    def plain(X: pd.DataFrame) -> pd.DataFrame:
        levels = {
            name: X[name].cat.codes.astype(str).astype(object)
            for name in X.select_dtypes("category")
        }
        return X.assign(**levels).fillna(fold.X.median(numeric_only=True)).reset_index(drop=True)

    own, model = fold.coded(plain), RIPPER(max_total_conds=n_conditions, random_state=0)
    model.fit(own.X, own.y, pos_class=1)
    parts = [model.bin_transformer_.transform(each.copy()) for each in (own.X, own.test_X)]
    fires = [tuple(X.index.isin(rule.covers(X).index) for X in parts) for rule in model.ruleset_]
    return _by_best_rule(fires, fold)


def capture() -> None:
    """The share of positives caught, over 5 folds. The peers get as many conditions as dtexp."""

    def measured(fold: Fold) -> list[float]:
        rules, gbdt = (
            each().fit(fold.X, fold.y) for each in (dtexp.RuleListClassifier, dtexp.GBDTClassifier)
        )
        n_conditions = max(rules.model_.n_leaves - 1, 1)
        risks = [each.predict_proba(fold.test_X)[:, 1] for each in (rules, gbdt)]
        risks += [peer(fold, n_conditions) for peer in (_skope, _ripper)]
        return [n_conditions, *(_caught(fold.test_y, each) for each in risks)]

    def cells(name: str, figures: Any) -> list[str]:
        return [name, f"{figures[0]:.0f}", *(f"{each:.3f}" for each in figures[1:])]

    def rows() -> Any:
        for title, names in (("the 17 sets", SETS), ("credit and churn", CREDIT_SETS)):
            seen = []
            for name in names:
                seen.append(np.mean(list(map(measured, folds(name, 1))), axis=0))
                yield cells(name, seen[-1])
            yield cells(f"**{title}**", np.mean(seen, axis=0))

    print_table(["set", "conditions", "rule list", "GBDT", "skope rules", "RIPPER"], rows())
