"""The data sets that come with dtexp or scikit-learn. None needs the network."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from dtexp.data.dataset import Source
from dtexp.errors import DtexpError

SETS = Path(__file__).with_name("sets")


def _shipped(name: str) -> Source:
    about = yaml.safe_load((SETS / "sets.yaml").read_bytes())[name]
    table = pd.read_csv(SETS / f"{name}.csv", dtype=str, keep_default_na=False, na_values=[""])
    columns = {}
    for column, cells in table.items():
        levels = about.get("levels", {}).get(column, about.get("other_levels"))
        if levels is None and cells.str.fullmatch(r"[\d.]+").all():
            columns[column] = cells.astype(float)
        else:
            columns[column] = cells.astype(pd.CategoricalDtype(levels or cells.dropna().unique()))
    return Source(pd.DataFrame(columns), table.columns[-1], about["positive"])


def _from_scikit_learn(
    name: str, target: str, positive: str | None = None, **options: bool
) -> Source:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")(**options)
    table = pd.DataFrame(bunch.data, columns=list(map(str, bunch.feature_names)))
    table[target] = bunch.target
    if "target_names" in bunch:
        table[target] = pd.Categorical.from_codes(bunch.target, bunch.target_names.tolist())
    return Source(table, target, positive)


german_credit = partial(_shipped, "german_credit")
vote = partial(_shipped, "vote")
watermelon2 = partial(_shipped, "watermelon2")
watermelon2_missing = partial(_shipped, "watermelon2_missing")
watermelon3 = partial(_shipped, "watermelon3")
loan = partial(_shipped, "loan")
ten_points = partial(_shipped, "ten_points")
debt = partial(_shipped, "debt")
weather = partial(_shipped, "weather")
weather_nominal = partial(_shipped, "weather_nominal")
weather_id = partial(_shipped, "weather_id")
iris = partial(_from_scikit_learn, "iris", "species")
wine = partial(_from_scikit_learn, "wine", "cultivar")
breast_cancer = partial(_from_scikit_learn, "breast_cancer", "diagnosis", "malignant")
digits = partial(_from_scikit_learn, "digits", "digit")
diabetes = partial(_from_scikit_learn, "diabetes", "progression", scaled=False)


def synthetic(
    *, n_rows: int, n_features: int, n_informative: int, n_classes: int, noise: float, seed: int
) -> Source:
    """scikit-learn's make_classification; `noise` is the share of labels drawn at random."""
    from sklearn.datasets import make_classification

    n_informative = min(n_informative, n_features)
    if np.log2(2 * n_classes) > n_informative:
        raise DtexpError(
            f"dataset.n_classes={n_classes} needs dataset.n_informative and dataset.n_features "
            f"of at least {np.ceil(np.log2(2 * n_classes)):.0f}."
        )
    values, labels = make_classification(
        n_rows,
        n_features,
        n_informative=n_informative,
        n_redundant=0,
        n_classes=n_classes,
        flip_y=noise,
        random_state=seed,
    )
    table = pd.DataFrame(values, columns=[f"x{at}" for at in range(n_features)])
    return Source(table.assign(y=pd.Categorical(labels)), "y", 1 if n_classes == 2 else None)
