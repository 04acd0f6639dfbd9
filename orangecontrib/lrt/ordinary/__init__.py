"""Ordinary logistic models: one equation for all rows, from terms that the user chooses."""
