"""A tree as one SELECT. It is flat, a line a leaf, because databases limit nesting."""

import math
from collections.abc import Sequence

import numpy as np

from dtexp.errors import DtexpError
from dtexp.export.conditions import branch_condition
from dtexp.export.paths import Gate, Path, paths
from dtexp.export.sql_words import Words
from dtexp.jit import Array
from dtexp.tree import Feature, Tree
from dtexp.tree.splits import ANY_VALUE
from dtexp.tree.tree import CLASS_TIE, decide

MOST_TESTS = 1_000_000
MOST_IN_A_ROW = 50  # terms joined without brackets; SQLite nests each one a level deeper


def to_sql(tree: Tree, costs: Array | None, table: str, dialect: str | None) -> str:
    classes, words = tree.schema.classes, Words(dialect)
    outputs = ["prediction"] if classes is None else [f"p_{label}" for label in classes]
    used = np.unique(
        [*tree.splits["feature"][tree.internal_nodes], *tree.pools.surrogates["feature"]]
    )
    words.check_distinct(
        [*(tree.schema.names[int(at)] for at in used), *dict.fromkeys(["prediction", *outputs])]
    )
    found: list[Path] = []
    n_tests = 0
    for path in paths(tree):
        found.append(path)
        n_tests += len(outputs) + len(path.gates) + 6 * len(path.by_surrogates)
        if n_tests > MOST_TESTS:
            raise DtexpError(
                f"The SQL would pass the limit of {MOST_TESTS:,} tests. Prune the tree."
            )
    divides = any(gate.divides_rows for path in found for gate in path.gates.values())
    inner, outer = (_weighted_sums if divides else _one_leaf)(tree, costs, found, outputs, words)
    # Computed columns come first, so that they win should the table have one of their names.
    scored = f"SELECT\n{_listed([*inner, 'source.*'])}\nFROM {words.table(table)} source"
    return (
        f"SELECT\n{_listed([*outer, 'scored.*'])}\nFROM (\n{scored}\n) scored\n"
        if outer
        else scored + "\n"
    )


def _listed(columns: list[str]) -> str:
    return ",\n".join(f"  {column}" for column in columns)


def _case(whens: Sequence[tuple[str, str]], subject: str = "") -> str:
    """The last result is the ELSE."""
    *others, (_, last) = whens
    lines = "".join(f"\n    WHEN {condition} THEN {result}" for condition, result in others)
    return f"CASE{subject and ' '}{subject}{lines}\n    ELSE {last}\n  END" if others else last


def _joined(terms: list[str], operator: str) -> str:
    while len(terms) > MOST_IN_A_ROW:
        terms = [
            f"({operator.join(terms[at : at + MOST_IN_A_ROW])})"
            for at in range(0, len(terms), MOST_IN_A_ROW)
        ]
    return operator.join(terms)


def _one_leaf(
    tree: Tree, costs: Array | None, found: list[Path], outputs: list[str], words: Words
) -> tuple[list[str], list[str]]:
    def reaches(path: Path) -> str:
        tests = [_passes(gate, 1, words) for gate in path.gates.values()]
        return _joined(
            tests
            + [f"{_branch(tree, node, words)} = {branch}" for node, branch in path.by_surrogates],
            " AND ",
        )

    leaf, nodes = words.name("leaf"), [path.node for path in found]
    results = {name: map(words.number, tree.estimate[nodes, at]) for at, name in enumerate(outputs)}
    if tree.schema.classes is not None:
        labels = (tree.schema.classes[label] for label in decide(tree.estimate[nodes], costs))
        results = {"prediction": map(words.label, labels)} | results
    outer = [
        f"{_case(list(zip(map(str, nodes), values, strict=True)), leaf)} AS {words.name(name)}"
        for name, values in results.items()
    ]
    return [f"{_case([(reaches(path), str(path.node)) for path in found])} AS {leaf}"], outer


def _weighted_sums(
    tree: Tree, costs: Array | None, found: list[Path], outputs: list[str], words: Words
) -> tuple[list[str], list[str]]:
    """Each leaf's estimate, times the fraction of the row that reaches the leaf."""

    def fraction(gate: Gate) -> str:
        shares = {gate.gap, 1.0} if gate.levels is None else {gate.gap, *gate.levels.tolist()}
        whens = (
            f"WHEN {_passes(gate, share, words)} THEN {words.number(share)}"
            for share in sorted(shares - {0})
        )
        return f"CASE {' '.join(whens)} ELSE 0 END"

    products = [_joined([fraction(gate) for gate in path.gates.values()], " * ") for path in found]
    inner = []
    for at, name in enumerate(outputs):
        estimates = tree.estimate[[path.node for path in found], at]
        terms = [
            f"{words.number(value)} * {product}"
            for value, product in zip(estimates, products, strict=True)
            if value
        ]
        total = _joined(terms, "\n  + ") or "0"
        inner.append(f"{total}\n  AS {words.name(name)}")
    if tree.schema.classes is None:
        return inner, []
    merits = [words.name(name) for name in outputs]
    if costs is not None:
        scaled = costs.T / (costs.max() or 1)
        merits = [
            f"-({' + '.join(f'{words.number(c)} * {p}' for c, p in zip(row, merits, strict=True))})"
            for row in scaled
        ]
    whens = [
        (
            _joined(
                [f"{merits[at]} >= {other} - {CLASS_TIE}" for other in merits[at + 1 :]], " AND "
            ),
            words.label(label),
        )
        for at, label in enumerate(tree.schema.classes)
    ]
    return inner, [f"{_case(whens)} AS {words.name('prediction')}"]


def _passes(gate: Gate, share: float, words: Words) -> str:
    """True where just that fraction of the row gets through; else false or NULL."""
    column, tests = words.column(gate.feature), []
    if gate.levels is None:
        tests += (
            [_within(gate.feature, gate.low, gate.high, words)]
            if share == 1 and gate.low < min(gate.high, ANY_VALUE)
            else []
        )
    else:
        levels, takes_unseen = gate.feature.levels or (), gate.levels[-1] == share
        listed = [levels[at] for at in np.flatnonzero((gate.levels[:-1] == share) != takes_unseen)]
        if listed:
            tests.append(
                f"{column} {'NOT IN' if takes_unseen else 'IN'} "
                f"({words.levels(gate.feature, listed)})"
            )
        elif takes_unseen:
            tests.append(f"{column} IS NOT NULL")
    tests += [f"{column} IS NULL"] * (gate.gap == share)
    return f"({' OR '.join(tests)})" if len(tests) > 1 else tests[0] if tests else "1 = 0"


def _within(feature: Feature, low: float, high: float, words: Words) -> str:
    column = words.column(feature)
    tests = [f"{column} > {words.value(feature, low)}"] if low > -math.inf else []
    tests += [f"{column} <= {words.value(feature, high)}"] if high < ANY_VALUE else []
    return " AND ".join(tests) or f"{column} IS NOT NULL"


def _branch(tree: Tree, node: int, words: Words) -> str:
    """The branch by the first of a node's tests that can place the row."""
    split, whens = tree.splits[node], []
    for test in [split, *tree.pools.surrogates[split.first_surrogate :][: split.n_surrogates]]:
        for branch in (0, 1):
            asked = branch_condition(tree.schema, test, tree.pools, branch)
            if asked.levels is None:
                whens.append(
                    f"WHEN {_within(asked.feature, asked.low, asked.high, words)} THEN {branch}"
                )
            elif asked.levels:
                whens.append(
                    f"WHEN {words.column(asked.feature)} IN "
                    f"({words.levels(asked.feature, asked.levels)}) THEN {branch}"
                )
    return f"CASE {' '.join(whens)} ELSE {split.gap_branch} END"
