"""What an exported model expects of its input, and which columns must be converted first."""

from dtexp.cells.known import Column
from dtexp.errors import abridge
from dtexp.export.conditions import value_text
from dtexp.language import tr
from dtexp.model import Model

_TYPES = {
    "numbers": "a number",
    "dates": "a date or a timestamp",
    "times": "a time of day",
    "text": "text, or a number or boolean that stands for it",
}
_PLAIN_FORMS = {"numbers": "1234.5", "dates": "2024-07-01 09:05:00", "times": "21:05:00"}


def used_columns(model: Model) -> list[Column]:
    sources = sorted({int(model.schema.sources[at]) for at in model.tested_features})
    return [model.columns[source] for source in sources]


def decision_notes(model: Model) -> list[str]:
    if model.decision.cutoff is None:
        return []
    return [tr("Cut-off: {decision}.", decision=model.decision.text(model.schema.classes or ()))]


def expectation(column: Column) -> str:
    notation, words = column.notation, _TYPES[column.kind]
    if column.kind != "text":
        words += f", or text like {_PLAIN_FORMS[column.kind]}"
    if notation.unit:
        words += "; 45% is 0.45" if notation.unit == "%" else f"; in {notation.unit}"
    if column.kind == "dates":
        words += "; in UTC unless it has a zone" if notation.zone else "; without a zone"
    if notation.markers:
        words += f"; gaps are also {abridge(notation.markers)}"
    if column.feature.special:
        codes = (value_text(column.feature, code) for code, _ in column.feature.special)
        words += f"; special codes are {abridge(codes)}"
    return words


def conversion(column: Column) -> str | None:
    """What to do first, if the column is held as it was in the training file."""
    notation = column.notation
    if notation.odd_form:
        return tr(
            "cells like {form} must become {kind}", form=notation.odd_form, kind=_TYPES[column.kind]
        )
    if notation.markers_by == "spelling" and len(column.markers.numbers):
        return tr(
            "{marker} was a gap only in that spelling, and here it is one in any",
            marker=notation.markers[0],
        )
    if notation.zone == "offset":
        return tr("its times had zones, so keep those, or else convert the times to UTC")
    if notation.spellings and column.kind == "text":
        example = notation.spellings[0]
        return tr(
            "it had several spellings of a level, such as {example} for {level}; those are known, "
            "but a new one may not be",
            example=example,
            level=column.respell([example])[0],
        )
    return None
