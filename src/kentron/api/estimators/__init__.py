"""The scikit-learn estimators. No other part of Kentron imports scikit-learn."""
