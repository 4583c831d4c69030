"""The HTTP service: predictions for programs, and one page for planners."""
