"""The saved model: placing later rows, and its file."""
