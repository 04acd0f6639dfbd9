"""The icons of the widgets."""
