"""What methods, scores and the columns of tables are called, and how their figures read."""

import math
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from rich.cells import cell_len

from dtexp.errors import printable
from dtexp.language import ENGLISH, language, phrase, tr
from dtexp.model import Model
from dtexp.model.figures import pruning_method
from dtexp.wording import cases, figure, percent

SHORT = 16  # letters; a Chinese one counts as two
_BARE_LABELS = "yes", "no", "true", "false", "y", "n", "t", "f", "+", "-", "是", "否"
Kind = Literal["text", "count", "percent", "score", "ratio", "amount", "exact"]

METHODS = {
    "id3": "ID3",
    "c45": "C4.5",
    "cart": "CART",
    "forest": phrase("random forest"),
    "gbdt": phrase("gradient-boosted trees"),
    "distilled": phrase("distilled tree"),
    "scorecard": phrase("scorecard"),
    "rules": phrase("rule list"),
    "majority": phrase("constant baseline"),
    "mlp": phrase("neural network"),
    "info_gain": phrase("information gain"),
    "gain_ratio": phrase("gain ratio"),
    "gini": phrase("Gini index"),
    "error": phrase("error rate"),
    "squared_error": phrase("squared error"),
    "none": phrase("no pruning"),
    "rep": phrase("reduced-error pruning"),
    "pre_validation": phrase("pre-pruning"),
    "pep": phrase("pessimistic pruning"),
    "ebp": phrase("error-based pruning"),
    "mep": phrase("minimum-error pruning"),
    "ccp": phrase("cost-complexity pruning"),
    "ccp_shrink": phrase("cost-complexity pruning with shrinkage"),
    "entropy_cost": phrase("pruning by the loss function"),
}


class Term(NamedTuple):
    name: str
    kind: Kind
    meaning: str = ""


SCORES = {
    "accuracy": Term(phrase("accuracy"), "percent", phrase("the share of right answers")),
    "balanced_accuracy": Term(
        phrase("balanced accuracy"), "percent", phrase("the same, with each class counting alike")
    ),
    "f1_macro": Term(phrase("macro F1"), "score", phrase("precision and recall, over all classes")),
    "roc_auc": Term(
        "AUC", "score", phrase("how well rows are ranked: 0.5 is chance, and 1 perfect")
    ),
    "ks": Term(
        "KS", "score", phrase("the widest gap between the two classes' shares above a cut-off")
    ),
    "average_precision": Term(
        phrase("average precision"), "score", phrase("the precision, over all cut-offs")
    ),
    "r2": Term("R²", "score", phrase("the share of the variance that is explained")),
    "log_loss": Term(
        phrase("log loss"), "score", phrase("the error of the probabilities; lower is better")
    ),
    "brier": Term(
        phrase("Brier score"),
        "score",
        phrase("the squared error of the probabilities; lower is better"),
    ),
    "cost": Term(
        phrase("cost"), "score", phrase("the mean cost of a row's answer; lower is better")
    ),
    "rmse": Term("RMSE", "amount", phrase("the root of the mean squared error; lower is better")),
    "mae": Term("MAE", "amount", phrase("the mean size of an error; lower is better")),
}
_COLUMNS = SCORES | {
    "leaf": Term(phrase("leaf"), "exact"),
    "leaves": Term(phrase("leaves"), "count"),
    "rule": Term(phrase("rule"), "text"),
    "conditions": Term(phrase("conditions"), "text"),
    "gaps": Term(phrase("where gaps go"), "text"),
    "column": Term(phrase("column"), "text"),
    "feature": Term(phrase("column"), "text"),
    "range": Term(phrase("range"), "text"),
    "class": Term(phrase("class"), "text"),
    "points": Term(phrase("points"), "exact"),
    "score": Term(phrase("score up to"), "exact"),
    "prediction": Term(phrase("prediction"), "amount"),
    "probability": Term(phrase("probability"), "percent"),
    "cutoff": Term(phrase("probability from"), "exact"),
    "chosen": Term(phrase("chosen"), "text"),
    "rows": Term(phrase("rows"), "count"),
    "weight": Term(phrase("weight"), "count"),
    "coverage": Term(phrase("share of rows"), "percent"),
    "share_of_rows": Term(phrase("share of rows"), "percent"),
    "positive_rate": Term(phrase("rate of {positive}"), "percent"),
    "precision": Term(phrase("precision"), "percent"),
    "recall": Term(phrase("recall"), "percent"),
    "f1": Term("F1", "score"),
    "mean": Term(phrase("mean"), "amount"),
    "lift": Term(phrase("lift"), "ratio"),
    "woe": Term("WoE", "score"),
    "iv": Term("IV", "score"),
    "column_iv": Term(phrase("the column's IV"), "score"),
    "psi": Term("PSI", "score"),
    "positives_caught": Term(phrase("{positive} caught"), "percent"),
    "flagged": Term(phrase("total flagged"), "count"),
    "share_flagged": Term(phrase("share flagged"), "percent"),
    "positive_rate_flagged": Term(phrase("{positive} among the flagged"), "percent"),
    "positive_rate_rest": Term(phrase("{positive} among the rest"), "percent"),
    "mean_probability": Term(phrase("mean probability"), "percent"),
    "impurity": Term(phrase("share of the fall in impurity"), "percent"),
    "mean_abs_contribution": Term(phrase("mean size of its contribution"), "amount"),
    "fold": Term(phrase("fold"), "exact"),
    "first_time": Term(phrase("from"), "text"),
    "last_time": Term(phrase("until"), "text"),
    "behind": Term(phrase("behind"), "score"),
    "interval": Term(phrase("interval"), "text"),
    "p_value": Term(phrase("p-value"), "score"),
    "ruled_out": Term(phrase("ruled out"), "text"),
    "mean_rank": Term(phrase("mean rank"), "score"),
    "wins": Term(phrase("wins"), "count"),
    "ties": Term(phrase("ties"), "count"),
    "losses": Term(phrase("losses"), "count"),
    "seconds": Term(phrase("seconds"), "score"),
    "run": Term(phrase("run"), "text"),
    "estimated_error": Term(phrase("estimated error"), "score"),
    "validation_accuracy": Term(phrase("validation accuracy"), "percent"),
}
_AFFIXES = {
    "train_amount_{}": phrase("{what} (training, by amount)"),
    "test_amount_{}": phrase("{what} (test, by amount)"),
    "train_{}": phrase("{what} (training)"),
    "test_{}": phrase("{what} (test)"),
    "cumulative_{}": phrase("{what} so far"),
    "{}_low": phrase("{what}, 95% lower bound"),
    "{}_high": phrase("{what}, 95% upper bound"),
}


def term(key: str, positive: object = "") -> Term:
    """For a column of one of a run's tables, in the present language."""
    if known := _COLUMNS.get(key):
        return Term(
            tr(known.name, positive=positive), known.kind, known.meaning and tr(known.meaning)
        )
    if key.startswith("p_"):
        return Term(tr("probability of {positive}", positive=positive or key[2:]), "percent")
    for pattern, words in _AFFIXES.items():
        before, after = pattern.split("{}")
        if key.startswith(before) and key.endswith(after):
            what, kind, _ = term(key.removeprefix(before).removesuffix(after), positive)
            return Term(tr(words, what=what), kind)
    return Term(key, "amount")


def cell(kind: Kind, value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None or math.isnan(value):
        return "–"
    if kind in ("score", "ratio"):
        return f"{value:z.{3 if kind == 'score' else 2}f}"
    if kind in ("text", "exact"):
        return f"{value:.12g}"
    return {"count": cases, "percent": percent, "amount": figure}[kind](value)


def rows_of(table: Any, keys: Iterable[str], positive: object = "") -> list[list[str]]:
    """A header and rows, of those columns that the table has."""
    columns = []
    for key in (each for each in keys if each in table):
        (name, kind, _), values = term(key, positive), table[key]
        columns.append(
            [
                name,
                *(
                    cell(kind, own)
                    for own in (values if isinstance(values, list) else values.tolist())
                ),
            ]
        )
    return list(map(list, zip(*columns, strict=True)))


def method_name(key: str) -> str:
    return tr(METHODS[key]) if key in METHODS else key


def glossed(key: str, name: str) -> str:
    """A key is English, and speaks for itself there."""
    is_plain = language() == ENGLISH or name.isascii() or name == "R²"
    return key if is_plain else tr("{key} ({name})", key=key, name=name)


def positive_of(model: Model | None) -> str:
    has_one = model and model.decision.positive is not None
    return (
        str((model.schema.classes or ())[model.decision.positive or 0]) if model and has_one else ""
    )


def positive_name(model: Model | None) -> str:
    """For sentences and headings, in which a bare 1 or yes would say nothing."""
    label, target = positive_of(model), model and model.profile and model.profile.target
    is_bare = label.lower() in _BARE_LABELS or label.lstrip("+-").isdigit()
    return printable(
        f"{target} = {label}" if is_bare and target and cell_len(target) <= SHORT else label
    )


def estimate_name(model: Model) -> str:
    """What the pruner's `estimated_error` measures, and on which rows."""
    method = pruning_method(model)
    name, loss = (
        method.get("name"),
        tr("squared error" if model.schema.is_regression else "error rate"),
    )
    if name == "entropy_cost":
        return tr("entropy plus alpha for each leaf")
    if name == "ccp_shrink" and not model.schema.is_regression:
        loss = tr("log loss")
    if name in ("ccp", "ccp_shrink") and method.get("select") != "validation":
        return tr("{loss} on inner folds", loss=loss)
    if name in ("ccp", "ccp_shrink", "none", "rep", "pre_validation"):
        return tr("{loss} on the validation rows", loss=loss)
    return tr("estimated error")
