"""Rebuilds the tables and figures of Loh's chapter: `make chapter`."""
