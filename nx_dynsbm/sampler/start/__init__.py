"""Where chains start. Nothing here changes the distribution that they sample."""
