"""The means to write a model as one SELECT: `dialects` spells its terms, and `query` arranges them in steps."""
