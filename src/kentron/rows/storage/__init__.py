"""Where rows lie: in an array, in a sparse matrix, in blocks on a disk or a cluster, or on a GPU."""
