"""What a fit minimizes, one file an objective. Each rests on plain k-means over some storage."""
