"""Where the parity tests find their data."""

import json
import os
from functools import cache
from pathlib import Path

from dtexp.data.files import read

WEKA_EXAMPLES = Path("/usr/share/doc/weka/examples")
REFERENCE = Path(os.environ.get("DTEXP_REFERENCE_DATA", "unset"))
_expected = REFERENCE / "expected.json"
EXPECTED = json.loads(_expected.read_text())["datasets"] if _expected.exists() else {}


@cache
def load(path):
    source = read(path=str(path))
    return source.table.drop(columns=source.target), source.table[source.target]
