"""What people look at: the terminal summary, plots and the report."""
