"""Made-up sites with known audiences, for the demo, the tutorials, tests and benchmarks."""
