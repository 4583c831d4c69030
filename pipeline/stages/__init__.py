"""Each stage as a unit of work: ids in, results to the store, counts out."""
