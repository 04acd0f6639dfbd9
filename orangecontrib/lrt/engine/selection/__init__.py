"""The rules that pick the variable to split on."""
