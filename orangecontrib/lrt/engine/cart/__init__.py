"""CART, whose search picks the variable too."""
