"""Seeded random use. `make stress` sets LRT_STRESS, for the long runs."""

import os

IS_LONG = bool(os.environ.get("LRT_STRESS"))
