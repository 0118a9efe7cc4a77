"""Times of day, which the engine holds as seconds since midnight."""

from typing import Any

import pandas as pd

DAY = 86_400
_CLOCK = r"(?i)^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)? ?([ap]m)?$"


def times_of_day(cells: "pd.Series[Any]") -> "pd.Series[pd.Timedelta]":
    """Texts such as 8:30 and 08:30:15 pm, or `time` objects, as the time since midnight, or NaT."""
    if cells.dtype.kind == "m":
        return cells.where(cells.dt.total_seconds().between(0, DAY, "left"))
    texts = cells.astype("str")
    parts = texts[texts.str.fullmatch(_CLOCK)].str.extract(_CLOCK)
    hours, minutes, seconds = (parts[at].astype(float).fillna(0) for at in range(3))
    hours = hours.where(parts[3].isna(), hours % 12 + 12 * (parts[3].str.lower() == "pm"))
    elapsed = pd.to_timedelta(3600 * hours + 60 * minutes + seconds, unit="s")
    return elapsed.dt.as_unit("us").reindex(cells.index)


def clock_text(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{second:02}"
