"""The work itself, free of orchestration."""
