"""The step-by-step explorer: its data sets, its runs, its server and its page."""
