"""What Logistic Tree Viewer shows."""
