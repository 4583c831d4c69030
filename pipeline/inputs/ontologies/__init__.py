"""Interest hierarchies as their publishers distribute them."""
