"""Names and values in one SQL dialect. sqlglot does all the quoting."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import closing
from functools import cache

import numpy as np
from sqlglot import exp
from sqlglot.dialects import DIALECT_MODULE_NAMES

from dtexp.errors import DtexpError, abridge, unknown
from dtexp.tree import Feature
from dtexp.tree.clock import clock_text
from dtexp.tree.schema import Label

_TRUTH_AS_NUMBERS = {"true": "1", "false": "0"}


class Words:
    """With no dialect, the SQL runs in both SQLite and DuckDB."""

    def __init__(self, dialect: str | None, columns: Iterable[str] = ()) -> None:
        if dialect is not None and dialect not in DIALECT_MODULE_NAMES:
            raise unknown("--dialect", dialect, sorted(DIALECT_MODULE_NAMES))
        self.dialect, self._taken = dialect, {name.casefold() for name in columns}
        self._ranks: dict[int, str] = {}  # by the identity of a ranked feature
        self.name, self.number = cache(self._name), cache(self._number)

    def check_distinct(self, names: list[str]) -> None:
        counts = Counter(name.casefold() for name in names)
        clashing = [name for name in names if counts[name.casefold()] > 1]
        if clashing:
            raise DtexpError(
                f"SQL cannot tell these columns apart: {abridge(clashing)}. Rename "
                "one, and train again."
            )

    def _name(self, name: str) -> str:
        return exp.to_identifier(name, quoted=True).sql(self.dialect)

    def table(self, name: str) -> str:
        return ".".join(map(self.name, name.split(".")))

    def new_name(self, wanted: str) -> str:
        """For a computed column, which must not hide one that the model reads."""
        while wanted.casefold() in self._taken:
            wanted += "_"
        self._taken.add(wanted.casefold())
        return self.name(wanted)

    def ranking(self, feature: Feature) -> str:
        """A column of each level's rank, which stands for the feature from here on."""
        by_rank, column = defaultdict(list), self.column(feature)
        for level, rank in zip(feature.levels or (), feature.ranks or (), strict=True):
            by_rank[rank].append(level)
        whens = [
            f"\n    WHEN {column} IN ({self.levels(feature, by_rank[rank])}) THEN {rank:.10g}"
            for rank in sorted(by_rank)
        ]
        if feature.unseen_rank is not None:
            whens.append(f"\n    WHEN {column} IS NOT NULL THEN {feature.unseen_rank:.10g}")
        self._ranks[id(feature)] = self.new_name(f"rank_{len(self._ranks) + 1}")
        return f"CASE{''.join(whens)}\n  END AS {self._ranks[id(feature)]}"

    def column(self, feature: Feature) -> str:
        # Qualified, because SQLite reads a quoted name that it cannot find as a string.
        column = f"source.{self._ranks.get(id(feature)) or self.name(feature.name)}"
        if feature.is_time and self.dialect in (None, "sqlite"):  # as 08:30:00, which sorts
            text = f"CAST({column} AS TEXT)"
            padding = f"CASE WHEN SUBSTR({text}, 2, 1) = ':' THEN '0' ELSE '' END"
            return f"SUBSTR({padding} || {text} || ':00', 1, 8)"
        if not feature.is_date:
            return column
        if self.dialect == "sqlite":
            return f"DATETIME({column})"
        if self.dialect is None:  # ISO text sorts as time does, once a bare date is filled out
            return f"SUBSTR(REPLACE(CAST({column} AS TEXT), 'T', ' ') || ' 00:00:00', 1, 19)"
        return column

    def text(self, text: str) -> str:
        needs_mark = self.dialect in ("tsql", "fabric") and not text.isascii()
        return (exp.National(this=text) if needs_mark else exp.Literal.string(text)).sql(
            self.dialect
        )

    def levels(self, feature: Feature, levels: Iterable[str]) -> str:
        listed = [text for level in levels for text in feature.spellings(level)]
        if all(level.lower() in _TRUTH_AS_NUMBERS for level in feature.levels or ()):
            listed += [_TRUTH_AS_NUMBERS[level.lower()] for level in listed]  # as SQLite holds them
        return ", ".join(map(self.text, dict.fromkeys(listed)))

    def label(self, label: Label) -> str:
        return self.text(label) if isinstance(label, str) else exp.convert(label).sql(self.dialect)

    def value(self, feature: Feature, value: float) -> str:
        if feature.is_time:
            text, kind = clock_text(value), "TIME"
        elif feature.is_date:
            text, kind = str(np.datetime64(int(value), "s")).replace("T", " "), "TIMESTAMP"
        else:
            return self.number(value)
        moment = exp.Literal.string(text)
        is_text = self.dialect in (None, "sqlite")
        return (moment if is_text else exp.cast(moment, kind)).sql(self.dialect)

    def _number(self, value: float) -> str:
        """With an exponent, which makes it a double and not a decimal."""
        text = repr(float(value))
        text = text if "e" in text else text.removesuffix(".0") + "e0"
        if self.dialect not in (None, "sqlite") or _as_sqlite_reads(text) == value:
            return text
        # SQLite misreads a few literals by one bit. Whole numbers and powers of two are safe.
        mantissa, exponent = np.frexp(value)
        shift, operator = abs(int(exponent) - 53), " * " if exponent > 53 else " / "
        powers = [2**60] * (shift // 60) + [2 ** (shift % 60)]
        return f"({int(mantissa * 2**53)} * 1e0{operator}{operator.join(map(str, powers))})"


def _as_sqlite_reads(literal: str) -> float:
    with closing(sqlite3.connect(":memory:")) as database:
        return database.execute(f"SELECT {literal}").fetchone()[0]
