"""Communities within communities: the tree, the draws at each level, and the level to return."""
