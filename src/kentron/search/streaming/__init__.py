"""Learning from one batch of rows after another."""
