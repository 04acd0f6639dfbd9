"""What Variable Roles shows."""
