"""The step-by-step explorer: its runs, its server and its page."""
