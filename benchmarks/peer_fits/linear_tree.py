"""`python linear_tree.py data.csv runs`: prints "ready", then the seconds and leaves of each fit.

It runs in an environment of its own, as linear-tree needs an older scikit-learn.
"""

import sys
import time

import numpy as np
from lineartree import LinearTreeClassifier
from sklearn.linear_model import LogisticRegression

data = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
print("ready", flush=True)
for _ in range(int(sys.argv[2])):
    start = time.perf_counter()
    tree = LinearTreeClassifier(LogisticRegression()).fit(data[:, :-1], data[:, -1])
    print(time.perf_counter() - start, len(tree.summary(only_leaves=True)), flush=True)
