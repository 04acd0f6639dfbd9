"""Arrays in, a fitted tree out. Nothing here imports Orange or Qt.

A fitted tree or forest is plain data and needs NumPy alone. `fit` and the stages behind it need
numba, and `loader` imports them at the first fit.
"""
