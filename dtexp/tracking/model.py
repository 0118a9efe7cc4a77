"""A fitted model in MLflow's format. It carries its engine, so it needs no package named dtexp."""

import tempfile
import warnings
import zipfile
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any
from unittest.mock import patch

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

import dtexp
from dtexp.tracking.record import Signature

REQUIREMENTS = ("mlflow", "msgspec", "numba", "numpy", "pandas", "platformdirs", "pyarrow", "scipy")
_ENGINE = ("*.py", "settings/**/*.py", "tree/**/*.py", "cells/**/*.py", "model/**/*.py")


def write_mlflow_model(signature: Signature, model_json: Path, folder: Path) -> None:
    # The pins are the installed versions, and MLflow would read every package to confirm that.
    unchecked = patch(
        "mlflow.utils.environment.warn_dependency_requirement_mismatches", create=True
    )
    with warnings.catch_warnings(), unchecked:
        warnings.simplefilter("ignore")  # MLflow asks for an example row: someone's data
        mlflow.pyfunc.save_model(
            str(folder),
            python_model=str(Path(__file__).with_name("served.py")),
            artifacts={
                "model": model_json.absolute().as_uri(),
                "engine": Path(_engine().name, "engine.zip").as_uri(),
            },
            signature=_declared(signature),
            pip_requirements=_requirements(),
        )


def _declared(signature: Signature) -> ModelSignature:
    """Inputs are untyped, since MLflow would refuse whole numbers for a double, or a level as 1."""
    inputs: list[Any] = [ColSpec(AnyType(), name) for name in signature.inputs]
    outputs: list[Any] = [ColSpec(kind, name) for name, kind in signature.outputs]
    return ModelSignature(Schema(inputs), Schema(outputs))


@cache
def _requirements() -> list[str]:
    return [f"{name}=={metadata.version(name)}" for name in REQUIREMENTS]


@cache
def _engine() -> tempfile.TemporaryDirectory[str]:
    folder, package = tempfile.TemporaryDirectory(prefix="dtexp-"), Path(dtexp.__file__).parent
    with zipfile.ZipFile(
        Path(folder.name, "engine.zip"), "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
    ) as archive:
        for path in (path for pattern in _ENGINE for path in sorted(package.glob(pattern))):
            archive.write(path, path.relative_to(package.parent))
    return folder
