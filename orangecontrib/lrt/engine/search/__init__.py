"""The search for one variable's best split."""
