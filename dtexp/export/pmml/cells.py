"""PMML's input fields, and the fields derived from them that the trees test."""

from dataclasses import dataclass, field
from typing import Any

from dtexp.cells.dates import ISO
from dtexp.cells.gaps import GAP_WORDS
from dtexp.cells.known import Column
from dtexp.cells.levels import NUMBER, PADDED_NUMBER
from dtexp.cells.sheet import INVISIBLE
from dtexp.export.formulas import as_single, codes_placed
from dtexp.export.pmml.words import Pmml, call, derived, element, reference, string, text
from dtexp.export.spellings import spellings_of
from dtexp.tree.clock import DAY

_BLANKS = "[" + "".join(f"\\x{{{ord(character):x}}}" for character in INVISIBLE) + "]*"
_USUAL_GAPS = ("", "NA", "N/A", "NaN", "NULL", "null", "?", "#N/A")  # any other word is an error
_ZONE = r"^(?:.{16}[^+-]*([+-])(\d\d):?(\d\d)?|.*)$"  # its sign, hours and minutes, if any


def data_field(column: Column) -> str:
    """Dates and times are text, since PMML's own types know no zone."""
    if column.kind != "numbers":
        return element("DataField", name=column.name, optype="categorical", dataType="string")
    gaps = dict.fromkeys([*_USUAL_GAPS, *column.notation.markers])
    values = (element("Value", value=gap, property="missing") for gap in gaps)
    finite = element(
        "Interval", closure="closedClosed", leftMargin=-column.largest, rightMargin=column.largest
    )
    return element(
        "DataField", finite, *values, name=column.name, optype="continuous", dataType="double"
    )


@dataclass
class Derivation:
    """The fields that lead from a column to the feature at a place in the schema."""

    pmml: Pmml
    column: Column
    at: int
    _fields: list[str] = field(default_factory=list)

    def fields(self) -> list[str]:
        name, kind = self.column.name, "double"
        if self.column.kind == "numbers":
            value = self._unless_among(reference(name), self.column.markers.numbers.tolist())
            if self.column.notation.precision == "single":
                given = self._add("given", value, "double")
                value = _if_known(given, as_single(self.pmml, reference(given)))
            if (feature := self.pmml.schema.features[self.at]).special:
                number = reference(self._add("number", value, "double"))
                value = codes_placed(self.pmml, feature, number)
        else:
            bare = _replaced(reference(name), f"(?s)^{_BLANKS}(.*?){_BLANKS}\\z", "$1")
            trimmed = self._add("trimmed", _if_known(name, bare))
            if self.column.kind == "text":
                value, kind = self._level(trimmed)
            else:
                written = self._add("text", _if_known(trimmed, self._unless_gap_word(trimmed)))
                read = self._date if self.column.kind == "dates" else self._time
                value = _if_known(written, read(written))
        return [*self._fields, derived(self.pmml.feature_field(self.at), value, kind)]

    def _add(self, form: str, expression: str, kind: str = "string") -> str:
        name = self.pmml.names.new(f"{form}({self.column.name})")
        self._fields.append(derived(name, expression, kind))
        return name

    def _level(self, trimmed: str) -> tuple[str, str]:
        """The level's token or its rank, and the type of that."""
        feature, (*own, gap, unseen) = self.pmml.schema.features[self.at], self.pmml.tokens(self.at)
        tokens: dict[str | None, str] = {
            None: gap,
            **dict(zip(feature.levels or (), own, strict=True)),
        }
        lowered = self._add("lowered", _if_known(trimmed, call("lowercase", reference(trimmed))))
        whens = [(call("isMissing", reference(trimmed)), string(gap))]
        sources = [self.column.name, trimmed, lowered]
        spellings: Any = spellings_of(self.column)
        if spellings.by_value:
            is_plain = f"^{f'(?!{PADDED_NUMBER})' * self.column.levels.has_codes}{NUMBER}$"
            number = call(
                "if", call("matches", reference(trimmed), string(is_plain)), reference(trimmed)
            )
            sources.append(self._add("value", _if_known(trimmed, number), "double"))
        for source, meanings in zip(sources, spellings, strict=False):
            if table := {str(written): tokens[level] for written, level in meanings.items()}:
                found = reference(self._add("found", _lookup(source, table, "string")))
                whens.append((call("isNotMissing", found), found))
        level = self._add("level", self.pmml.cases(whens, string(unseen)))
        if feature.ranks is None:
            is_known = call("notEqual", reference(level), string(gap))
            return call("if", is_known, reference(level)), "string"
        pairs = zip([*own, unseen], [*feature.ranks, feature.unseen_rank], strict=True)
        ranks = {token: repr(float(rank)) for token, rank in pairs if rank is not None}
        return _lookup(level, ranks, "double"), "double"

    def _unless_gap_word(self, name: str) -> str:
        cell, markers = reference(name), self.column.notation.markers
        words = map(string, sorted(GAP_WORDS - {""}))
        tests = [
            call("matches", cell, string(".")),
            call("isNotIn", call("lowercase", cell), *words),
        ]
        tests += [call("isNotIn", cell, *map(string, markers))] if markers else []
        return call("if", call("and", *tests), cell)

    def _time(self, written: str) -> str:
        """Text of another form is left as it is, here and for dates, so that it fails to parse."""
        filled = _replaced(_replaced(reference(written), r"^(\d):", "0$1:"), "^(.{5})$", "$1:00")
        time = self._add(
            "time", _if_known(written, _replaced(filled, r"(:\d\d)\.\d+$", "$1")), "time"
        )
        return call("dateSecondsSinceMidnight", reference(time))

    def _date(self, written: str) -> str:
        cell, number = reference(written), self.pmml.number
        filled = _replaced(_replaced(cell, "^(.{10})$", "$1T00:00"), "^(.{16})(?!:)", "$1:00")
        unzoned = _replaced(filled, f"^(?={ISO}$)(.{{10}}).(.{{8}}).*", "$1T$2")
        local = self._add("local", _if_known(written, unzoned), "dateTime")
        year = element("Constant", "1970", dataType="integer")
        # dateSecondsSinceYear would do, but JPMML holds it in 32 bits.
        days = call("*", call("dateDaysSinceYear", reference(local), year), number(DAY))
        seconds = call("+", days, call("dateSecondsSinceMidnight", reference(local)))
        for part, group, unit in (("zone_hours", 2, 3600), ("zone_minutes", 3, 60)):
            digits = _replaced(
                cell, _ZONE, f"$1\\0${group}"
            )  # after the sign, a 0 that is always there
            amount = self._add(part, _if_known(written, digits), "double")
            seconds = call("-", seconds, call("*", reference(amount), number(unit)))
        value = reference(self._add("seconds", _if_known(written, seconds), "double"))
        for first, last in self.column.markers.spans:
            early, late = (
                self.pmml.apply(">", number(first), value),
                self.pmml.apply(">", value, number(last)),
            )
            value = reference(
                self._add("unmarked", call("if", call("or", early, late), value), "double")
            )
        return value

    def _unless_among(self, value: str, markers: list[float]) -> str:
        is_value = call("isNotIn", value, *map(self.pmml.number, markers), mapMissingTo=False)
        return call("if", is_value, value) if markers else value


def _if_known(name: str, expression: str) -> str:
    return call("if", call("isNotMissing", reference(name)), expression)


def _lookup(name: str, table: dict[str, str], kind: str) -> str:
    rows = (
        element("row", element("data:input", text(key)), element("data:output", text(value)))
        for key, value in table.items()
    )
    parts = (
        element("FieldColumnPair", field=name, column="data:input"),
        element("InlineTable", *rows),
    )
    return element("MapValues", *parts, outputColumn="data:output", dataType=kind)


def _replaced(value: str, pattern: str, replacement: str) -> str:
    return call("replace", value, string(pattern), string(replacement))
