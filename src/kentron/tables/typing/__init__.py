"""From cells to columns of numbers, dates or text."""
