"""The exact moves. Each leaves the posterior unchanged by itself."""
