"""A column's finest parts, of which a scorecard's lines are made."""

from dataclasses import dataclass, replace

import numpy as np

from dtexp.grow.training import Training
from dtexp.jit import Array
from dtexp.tree import Feature
from dtexp.tree.chains import Link
from dtexp.tree.splits import ANY_VALUE, CODE_EDGE, STOP


@dataclass(frozen=True)
class Parts:
    """First the `values`, amounts or levels, ascending; then the special `codes`; then gaps.

    `of_rows` has each row's part. Gaps that are too few to learn from have one beyond the last.
    """

    column: int
    feature: Feature
    values: Array
    codes: list[float]
    of_rows: Array

    @classmethod
    def of(cls, training: Training, column: int, table: Array) -> "Parts":
        feature, cells = training.schema.features[column], table[:, column]
        is_value = np.abs(cells) < CODE_EDGE
        values = np.unique(cells[is_value])
        codes = [code for code, side in feature.special if side]
        of_rows = np.where(is_value, np.searchsorted(values, cells), len(values) + len(codes))
        for at, placing in enumerate(training.schema.features):
            below = [code for code, side in placing.special if side < 0]
            if placing.name == feature.name and len(below) == 1:
                of_rows[table[:, at] < -CODE_EDGE] = len(values) + codes.index(below[0])
        return cls(column, feature, values, codes, of_rows)

    @property
    def count(self) -> int:
        return len(self.values) + len(self.codes) + self.feature.knows_gaps

    @property
    def n_ordered(self) -> int:
        """So many come first, and may share a line only with their neighbours."""
        return 0 if self.feature.is_category else len(self.values)

    def cases(self, training: Training) -> Array:
        """Of all the training rows, as they are scored. Any other value joins the next above."""
        own = Parts.of(training, self.column, training.own_values)
        above = np.minimum(np.searchsorted(self.values, own.values), max(len(self.values) - 1, 0))
        places = np.append(above, len(self.values) + np.arange(len(self.codes) + 1))
        return np.bincount(places[own.of_rows], training.weights, self.count)[: self.count]

    def links(self, lines: Array, features: list[Feature]) -> list[Link]:
        """Link k takes the parts of line k, and passes the others on.

        Lines are numbered in the order of their first parts. A placing of codes that `features`
        lacks is added to it.
        """
        of_values, of_codes = np.split(
            lines[: len(self.values) + len(self.codes)], [len(self.values)]
        )
        links = []
        for line in range(lines.max()):
            gap_branch = int(lines[-1] > line) if self.feature.knows_gaps else STOP
            if self.feature.is_category:
                left = np.flatnonzero(of_values >= line)
                sides = 2 * self.values[left].astype(int) + (of_values[left] > line)
                links.append(Link(self.column, 0.0, tuple(sides.tolist()), gap_branch, 1))
                continue
            own, at = np.flatnonzero(of_values == line), self.column
            if not len(own):
                threshold = -CODE_EDGE
            elif own[-1] + 1 == len(self.values):
                threshold = CODE_EDGE if self.codes else ANY_VALUE
            else:
                threshold = float(self.values[own[-1]])
            if self.codes:
                at = self._placing(dict(zip(self.codes, of_codes <= line, strict=True)), features)
            links.append(Link(at, threshold, (), gap_branch, 1))
        return links

    def _placing(self, is_below: dict[float, bool], features: list[Feature]) -> int:
        sides = (
            (code, side and (-1 if is_below[code] else 1)) for code, side in self.feature.special
        )
        wanted = replace(self.feature, special=tuple(sides))
        features += [wanted] * (wanted not in features)
        return features.index(wanted)
