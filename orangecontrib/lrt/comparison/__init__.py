"""Comparing classifiers: a trial's folds → each entrant's fits → scores, a verdict and tables."""
