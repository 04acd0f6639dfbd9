"""The logistic models that a node can have."""
