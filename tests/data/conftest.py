import pytest

from dtexp.data.loading import load_dataset
from dtexp.settings.checking import check
from dtexp.settings.datasets import FileSettings


@pytest.fixture
def load(tmp_path):
    def load(content, name="data.csv", **settings):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_dataset(
            "file", check(FileSettings, {"path": str(tmp_path / name), **settings}), {}
        )

    return load
