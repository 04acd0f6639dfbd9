"""What Compare Classifiers shows."""
