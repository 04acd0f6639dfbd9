"""Estimates, standard errors and bands from a node's own rows. It needs no numba."""
