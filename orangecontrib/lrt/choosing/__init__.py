"""What Variable Roles offers and does, worked out without Qt."""
