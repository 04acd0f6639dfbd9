"""The functions and constants that an exported script is given, as source, when it needs them.

They run on Python 3.9's standard library, and have no annotations, as students read them. Most
take a whole column, since a call for each cell would cost more than the rest of the script.
A `table` maps column names to sequences of cells. A missing number is NaN, a missing category is
None, and missing text is "".
"""
