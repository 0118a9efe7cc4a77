"""J48 and rpart, from Debian's weka and r-cran-rpart, run on the tables that dtexp gets."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
COMMANDS = {
    "j48": ["java", "-Xmx8g", "-cp", "/usr/share/java/weka.jar", str(HERE / "RunJ48.java")],
    "rpart": ["Rscript", str(HERE / "run_rpart.R")],
}


def _write_arff(path: Path, X: pd.DataFrame, y: pd.Series) -> None:
    """Names and levels become codes that sort in their declared order, and need no quoting."""
    table = X.set_axis([f"x{at}" for at in range(X.shape[1])], axis=1).assign(
        y=y.astype("category")
    )
    header = ["@relation data"]
    for name, cells in table.items():
        kind = "numeric"
        if cells.dtype == "category":
            codes = [f"v{at:04}" for at in range(len(cells.cat.categories))]
            table[name], kind = cells.cat.rename_categories(codes), f"{{{','.join(codes)}}}"
        header.append(f"@attribute {name} {kind}")
    path.write_text(
        "\n".join([*header, "@data", table.to_csv(header=False, index=False, na_rep="?")])
    )


def _run(peer: str, mode: str, X: pd.DataFrame, y: pd.Series, *options: object) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        _write_arff(Path(folder, "data.arff"), X, y)
        command = [*COMMANDS[peer], mode, str(Path(folder, "data.arff")), *map(str, options)]
        return np.loadtxt(subprocess.check_output(command, text=True).splitlines())


def fit_seconds(peer: str, X: pd.DataFrame, y: pd.Series, *options: int) -> tuple[float, int]:
    """The time of the fit alone, and the tree's size."""
    seconds, size = _run(peer, "time", X, y, *options)
    return seconds, int(size)


def held_out_probabilities(
    peer: str, X: pd.DataFrame, y: pd.Series, folds: np.ndarray
) -> np.ndarray:
    """One column for each class that occurs, in declared order."""
    with tempfile.NamedTemporaryFile("w") as file:
        np.savetxt(file.name, folds, fmt="%d")
        probabilities = _run(peer, "folds", X, y, file.name)
    return probabilities[:, np.unique(y.cat.codes)] if peer == "j48" else probabilities
