"""A support vector machine, solved through CVXPY, that proves its answer.

Read the private modules in this order:

- `_certificate`: the primal and dual objectives, the intercept, and the duality gap;
- `_programs`: the two CVXPY programs;
- `_smoothed`: a cheap guess at where the margin lies;
- `_polish`: the last digits of the linear solution;
- `_linear`: the exact linear problem, with the points far from the margin merged;
- `_gram` and `_kernel`: the exact dual, over a few hundred points at a time;
- `_estimator`: the scikit-learn interface.
"""

from skewbook.svm._estimator import ConvexSVC

__all__ = ["ConvexSVC"]
