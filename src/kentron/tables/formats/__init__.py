"""One file a format: each gives a Body, the header and the cells below it."""
