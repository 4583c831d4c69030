"""HTML to pruned text to terms to vectors."""
