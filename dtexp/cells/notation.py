"""How a column's cells were written in training. That holds when the model scores."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import replace

from dtexp.cells.names import match
from dtexp.settings.datasets import Reading
from dtexp.tree.feature import is_single


class Notation(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    markers: tuple[str, ...] = ()  # of a gap
    markers_by: Literal["value", "spelling"] = "value"
    decimal: Literal["point", "comma"] | None = None
    unit: str = ""  # % or a currency's sign
    magnitude: float | None = None  # the power of ten that no number passed
    precision: Literal["double", "single"] | None = "double"  # None if it is not known
    dayfirst: bool | None = None
    latest_year: Annotated[int, msgspec.Meta(ge=1000, le=9999)] | None = None
    zone: Literal["utc", "offset"] | None = None  # "offset" if all had one, and not all UTC's
    letter_case: Literal["ignore", "keep"] | None = None
    spellings: tuple[str, ...] = ()  # texts that were merged into a level
    odd_form: str = ""  # of cells that a database cannot read, with # for each digit

    @classmethod
    def of_dtype(cls, dtype: Any) -> "Notation":
        tz = getattr(dtype, "tz", None)
        zone: Any = tz and ("utc" if str(tz) == "UTC" else "offset")
        return cls(precision=precision_of(dtype), zone=zone)

    def under(self, reading: Reading, name: str, names: list[str]) -> "Notation":
        """With what a person's settings say of that column, among those."""
        keys = ("decimal", "dayfirst", "latest_year", "letter_case")
        given = {key: getattr(reading, key) for key in keys if getattr(reading, key) is not None}
        markers = reading.missing
        if isinstance(markers, dict):
            owners = [key for key in markers if match(key, names) == name]
            markers = [cell for key in owners for cell in markers[key]] if owners else None
        if markers is not None:
            given |= {"markers": tuple(map(str, markers)), "markers_by": reading.missing_by}
        return replace(self, **given)


PLAIN = Notation()


def precision_of(dtype: Any) -> Literal["double", "single"]:
    return "single" if is_single(dtype) else "double"
