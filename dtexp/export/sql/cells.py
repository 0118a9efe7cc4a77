"""A table's cells as the numbers that the trees test, whatever type each column has.

Text that is no number or date stops the query. It never passes for 0, or for a gap.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from dtexp.cells.gaps import GAP_WORDS
from dtexp.cells.known import Column
from dtexp.errors import DtexpError
from dtexp.export.spellings import spellings_of
from dtexp.export.sql.clocks import Clock
from dtexp.export.sql.dialects import MYSQL, SPARK, TSQL
from dtexp.export.sql.words import Sql
from dtexp.tree import Feature
from dtexp.tree.feature import SINGLE_SLACK
from dtexp.tree.splits import UNSEEN


@dataclass
class Cells:
    """Of one column. Dates and times take more steps: `clock_text`, `seconds`, `unless_marked`."""

    sql: Sql
    column: Column
    table: str

    @property
    def _cell(self) -> str:
        # Qualified, because SQLite reads a quoted name that it cannot find as a string.
        return f"source.{self.sql.name(self.column.name)}"

    @property
    def _trimmed(self) -> str:
        return self.sql.trim(self.sql.dialect.text.format(self._cell))

    def numbers(self) -> str:
        sql, dialect, cell, trimmed = self.sql, self.sql.dialect, self._cell, self._trimmed
        is_padded = (
            f"{dialect.length.format(trimmed)} < {dialect.length.format(dialect.text.format(cell))}"
        )
        value = sql.cases(
            [(is_padded, dialect.double.format(trimmed))], dialect.double.format(cell)
        )
        failure = self._failure("number", trimmed)
        whens = [(f"{cell} IS NULL OR {self._is_gap(trimmed)}", "NULL")]
        if dialect.is_no_number:
            whens.append((dialect.is_no_number.format(cell, trimmed), failure))
        if markers := self.column.markers.numbers.tolist():
            whens.append((f"{value} IN ({', '.join(map(sql.number, markers))})", "NULL"))
        beyond = self._failure(
            "fraction" if self.column.notation.unit == "%" else "number", trimmed
        )
        whens.append((f"ABS({value}) > {sql.number(self.column.largest)}", beyond))
        if dialect.is_single and self.column.notation.precision == "double":
            single = dialect.double.format(cell)
            slack = f"ABS({single}) * {sql.number(SINGLE_SLACK)}"
            whens.append((dialect.is_single.format(cell), f"{single} - {slack}"))
        return sql.cases(whens, value)

    def levels(self, feature: Feature) -> str:
        """The level's rank, or else its position."""
        sql, dialect, levels = self.sql, self.sql.dialect, feature.levels or ()
        numbers = map(sql.number, feature.ranks) if feature.ranks else map(str, range(len(levels)))
        values: dict[str | None, str] = {None: "NULL", **dict(zip(levels, numbers, strict=True))}
        formula = str(int(UNSEEN))
        if feature.ranks is not None:
            formula = "NULL" if feature.unseen_rank is None else sql.number(feature.unseen_rank)
        forms = dialect.text.format(self._cell), self._trimmed, f"LOWER({self._trimmed})"
        raw, trimmed, lowered, by_value = spellings_of(self.column)
        if by_value:
            whens = [(sql.number(number), values[level]) for number, level in by_value.items()]
            found = sql.cases(whens, formula, of=dialect.double.format(self._trimmed))
            formula = sql.cases([(self._is_number(), found)], formula)
        if dialect is MYSQL:  # in which BIT(1) shows as a byte
            bits = {
                chr(int(text)): level
                for text, level in self.column.levels.as_booleans()
                if text.isdigit()
            }
            trimmed = trimmed | bits
        if raw and dialect is TSQL:
            raise DtexpError(
                f"Levels of '{feature.name}' have padding, which SQL Server does not compare. "
                "Trim them, and train again."
            )
        for form, meanings in reversed(list(zip(forms, (raw, trimmed, lowered), strict=True))):
            whens = [(sql.text(text), values[level]) for text, level in meanings.items()]
            formula = sql.cases(whens, formula, of=dialect.exact.format(form))
        return sql.cases([(sql.is_gap(self._cell), "NULL")], formula)

    def _is_number(self) -> str:
        """As `Levels.by_its_value` asks, without regular expressions."""
        sql, text = self.sql, self._trimmed
        size = sql.cases([(f"{text} LIKE '-%'", sql.dialect.substring.format(text, 2, 99))], text)
        tests = [f"{sql.trim(size, '0123456789')} IN ('', '.')", f"{size} NOT IN ('', '.')"]
        if self.column.levels.has_codes:
            tests.append(f"({size} NOT LIKE '0_%' OR {size} LIKE '0.%')")
        return sql.apply("and", *tests)

    def clock_text(self) -> str:
        dialect, cell = self.sql.dialect, self._cell
        text = self.sql.trim((dialect.moment_text or dialect.text).format(cell))
        if self.column.notation.zone and (in_utc := self._instant_in_utc()):
            text = self.sql.cases([in_utc], text)
        return self.sql.cases([(self._is_gap(text), "NULL")], text)

    def _instant_in_utc(self) -> tuple[str, str] | None:
        """These databases show an instant in the connection's zone, and do not say which."""
        sql, cell = self.sql, self._cell
        if sql.dialect is SPARK:
            shown = f"DATE_FORMAT(CAST({cell} AS TIMESTAMP), 'yyyy-MM-dd HH:mm:ssxxx')"
            return f"TYPEOF({cell}) = 'timestamp'", shown
        if sql.dialect is not MYSQL:
            return None
        database, _, table = self.table.rpartition(".")
        is_instant = (
            "EXISTS (SELECT 1 FROM information_schema.columns WHERE data_type = 'timestamp' "
            f"AND table_schema = {sql.text(database) if database else 'DATABASE()'} "
            f"AND table_name = {sql.text(table)} AND column_name = {sql.text(self.column.name)})"
        )
        since = f"FLOOR(UNIX_TIMESTAMP({cell})) SECOND"
        return is_instant, sql.dialect.text.format(
            f"TIMESTAMP '1970-01-01 00:00:00' + INTERVAL {since}"
        )

    def seconds(self, text: str) -> str:
        if self.column.kind == "times":
            return Clock(self.sql, text, self._failure("time", text)).time()
        return Clock(self.sql, text, self._failure("date", text)).date()

    def unless_marked(self, seconds: str) -> str:
        spans = [(f"{seconds} BETWEEN {a} AND {b}", "NULL") for a, b in self.column.markers.spans]
        return self.sql.cases(spans, seconds)

    def _is_gap(self, text: str) -> str:
        def among(form: str, words: Iterable[str]) -> str:
            listed = ", ".join(map(self.sql.text, words))
            return f"{self.sql.dialect.exact.format(form)} IN ({listed})"

        tests = [among(f"LOWER({text})", sorted(GAP_WORDS))]
        tests += [among(text, self.column.notation.markers)] if self.column.notation.markers else []
        return self.sql.apply("or", *tests)

    def _failure(self, kind: str, text: str) -> str:
        message = self.sql.text(
            f"dtexp: convert the column {self.column.name}; this is no {kind}: "
        )
        return self.sql.dialect.failure.format(message, text)
