"""Brings the saved description of a tree from an earlier format to the present one."""

from typing import Any

import numpy as np


def migrate_tree(description: dict[str, Any], format_version: int) -> dict[str, Any]:
    """Return `description`, which has `format_version`, as `storage.restore` reads it."""
    if format_version == 1:
        return description | {"nodes": [_migrate_node(node) for node in description["nodes"]]}
    return description


def _migrate_node(node: dict[str, Any]) -> dict[str, Any]:
    """Drop format 1's errors and covariances.

    They belong to the shrunk equation, and take sampling weights for counts, so they give no valid
    test. Their inverses still tell how far each term varies, which ranks the terms as before.
    """
    errors = np.array(node["summary"]["errors"]["array"][1:], float)
    proportion = (node["events"] + 0.5) / (node["n"] + 1)
    spreads = 1 / np.maximum(errors * np.sqrt(node["n"] * proportion * (1 - proportion)), 1e-300)
    profiles = [
        {key: value for key, value in profile.items() if key != "covariance"}
        for profile in node["summary"]["profiles"]
    ]
    summary = {"spreads": {"array": spreads.tolist(), "dtype": "float64"}, "profiles": profiles}
    return node | {"summary": {"part": "summary", **summary}}
