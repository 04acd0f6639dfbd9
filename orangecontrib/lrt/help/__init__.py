"""Where F1 finds its pages. Installing the add-on renders them from docs/ into html/."""

from pathlib import Path

INDEX = Path(__file__).with_name("html") / "index.html"

# For Orange's `html-index` entry point, which reads the path as a format string.
LOCATIONS = ((str(INDEX).replace("{", "{{").replace("}", "}}"), None),)
