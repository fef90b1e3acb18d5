"""Each suite has ``ROWS``, a mapping from a name to a function that takes the `Bench`."""
