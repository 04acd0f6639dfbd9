"""Example workflows, with their data."""
