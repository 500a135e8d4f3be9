"""A support vector machine, solved through CVXPY, that proves its answer.

Read the private modules in this order:

- `_certificate`: the primal and dual objectives, the intercept, and the duality gap;
- `_programs`: the two CVXPY programs;
- `_smoothed`: a cheap guess at where the margin lies;
- `_polish`: the last digits of the linear solution;
- `_linear`: the linear problem, by that guess or with the points far from the margin merged;
- `_gram`, `_pivoting` and `_kernel`: the dual, over a block of points at a time;
- `_route`: merging equal rows, and choosing between the two solvers;
- `_estimator`: the scikit-learn interface.
"""

from skewbook.svm._estimator import ConvexSVC

__all__ = ["ConvexSVC"]
