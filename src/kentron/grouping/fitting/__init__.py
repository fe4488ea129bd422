"""From a prepared table to its centers."""
