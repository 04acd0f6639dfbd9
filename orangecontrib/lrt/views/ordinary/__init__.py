"""What Logistic Models shows."""
