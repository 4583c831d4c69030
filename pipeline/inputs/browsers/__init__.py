"""Browser histories: where they are, and how to read them."""
