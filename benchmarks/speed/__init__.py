"""The product through its own interfaces, next to the obvious build."""
