"""Timings and accuracy figures. Run them from the project's root, on an idle machine."""
