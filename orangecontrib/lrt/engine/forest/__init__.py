"""GUIDE's forest: the pilot of a tree, and a model of its own."""
