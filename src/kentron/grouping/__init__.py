"""From a typed table to explained groups, and the saved model."""
