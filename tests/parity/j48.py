"""J48's printed trees, and the same description of ours."""

import re

import pytest

from dtexp.tree.splits import THRESHOLD

BRANCH = re.compile(r"((?:\|   )*)(.+?) (<=|>|=) (.+?)(?:: (.+) \(([\d.E]+)(?:/([\d.E-]+))?\))?")
SINGLE_LEAF = re.compile(r": (.+) \(([\d.E]+)(?:/([\d.E-]+))?\)")


def parse(text):
    """One (depth, column, sign, value, class, cases, errors) a line; a split has no class."""
    body = text.split("------------------")[1].split("Number of Leaves")[0].strip()
    if single := SINGLE_LEAF.fullmatch(body):
        return [(0, None, None, None, single[1], float(single[2]), float(single[3] or 0))]
    branches = []
    for line in body.splitlines():
        bars, column, sign, value, label, cases, errors = BRANCH.fullmatch(line).groups()
        value = value if sign == "=" else pytest.approx(float(value), abs=2e-6)
        weights = (float(cases), float(errors or 0)) if label else (None, None)
        branches.append((len(bars) // 4, column, sign, value, label, *weights))
    return branches


def describe(tree):
    def outcome(node):
        if not tree.is_leaf[node]:
            return None, None, None
        weights = (pytest.approx(each[node], abs=0.011) for each in (tree.weight, tree.errors))
        return tree.schema.classes[tree.label[node]], *weights

    def branches(node, depth):
        split = tree.splits[node]
        feature = tree.schema.features[split.feature]
        for branch, child in enumerate(tree.children(node)):
            if split.kind == THRESHOLD:
                test = ("<=", ">")[branch], split.threshold
            else:
                test = "=", feature.levels[branch]
            yield depth, feature.name, *test, *outcome(child)
            yield from branches(child, depth + 1)

    return list(branches(0, 0)) or [(0, None, None, None, *outcome(0))]
