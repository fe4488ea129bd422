"""The public functions, their results, and the estimator."""
