"""Settings of the data sets."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from dtexp.settings.checking import Count, PositiveCount, Task, parameters, settings

SHIPPED = (
    "german_credit",
    "vote",
    "iris",
    "wine",
    "breast_cancer",
    "digits",
    "diabetes",
    "watermelon2",
    "watermelon2_missing",
    "watermelon3",
    "loan",
    "ten_points",
    "debt",
    "weather",
    "weather_nominal",
    "weather_id",
)

Name = str | int  # the command line reads a column called 2024 as a number
Markers = list[str | int | float]
Codes = dict[Name, Annotated[Markers, Meta(max_length=20)]]


@settings
class DatasetSettings:
    """What every data set takes, a plugin's too. `None` leaves the choice to the data."""

    task: Task | None = None
    positive: Any = None
    features: Annotated[list[Name], Meta(min_length=1)] | None = None
    drop: list[Name] | None = None
    weight: Name | None = None
    weight_kind: Literal["count", "relative"] | None = None
    amount: Name | None = None
    classes: Annotated[list[Name | float | bool], Meta(min_length=2)] | None = None
    copies: Literal["together", "apart"] | None = None
    special: Codes | None = None


@settings
class SyntheticSettings(DatasetSettings):
    n_rows: Annotated[int, Meta(ge=10, le=100_000_000)] = 1000
    n_features: Annotated[int, Meta(ge=1, le=100_000)] = 20
    n_informative: PositiveCount = 10
    n_classes: Annotated[int, Meta(ge=2, le=1000)] = 2
    noise: Annotated[float, Meta(ge=0, le=1)] = 0.05
    seed: Count = 0


@settings
class Reading:
    """How a file is read. `None` leaves a choice to the file, which must then be clear."""

    sheet: Name | None = None
    encoding: str = "utf-8"
    header_row: PositiveCount | Annotated[list[PositiveCount], Meta(min_length=1)] | None = None
    missing: Markers | dict[Name, Markers] | None = None
    missing_by: Literal["value", "spelling"] = "value"
    decimal: Literal["point", "comma"] | None = None
    dayfirst: bool | None = None
    latest_year: Annotated[int, Meta(ge=1000, le=9999)] | None = None
    letter_case: Literal["ignore", "keep"] | None = None

    @staticmethod
    def among(options: dict[str, Any]) -> "Reading":
        return Reading(**{key: options[key] for key in parameters(Reading) if key in options})


@settings
class FileSettings(Reading, DatasetSettings):
    path: str
    target: Name | None = None
    categorical: list[Name] | None = None


@settings
class OpenMLSettings(DatasetSettings):
    id: Name
    version: PositiveCount | None = None
    target: Name | None = None
