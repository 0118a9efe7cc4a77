"""The version of what a run stores, and what version 1 did in settings that it did not have."""

FORMAT_VERSION = 2

VERSION_1_ALGO = {"many_levels": "plain", "new_gaps": "heaviest"}
VERSION_1_FOREST = {"max_bins": None}
VERSION_1_PEP = {"count_empty": True}
