"""What the viewer shows of a tree, worked out without Qt."""
