"""The role of each column, and what a blank in it means."""
