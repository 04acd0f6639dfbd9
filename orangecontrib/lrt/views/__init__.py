"""Qt drawing and item models. Nothing here computes statistics."""
