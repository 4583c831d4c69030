"""A generated web with known audiences, for the demo, tests and benchmarks."""
