"""Models of a site's audience, and their evaluation."""
