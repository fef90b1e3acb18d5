"""What NetworkX learns about this backend on every import. It must import nothing."""

#: The NetworkX functions that the backend serves.
FUNCTIONS = ("is_partition", "modularity", "partition_quality")


def get_info() -> dict[str, object]:
    """The backend's entry in NetworkX's documentation of each function."""
    return {
        "backend_name": "dynsbm",
        "project": "nx-dynsbm",
        "package": "nx_dynsbm",
        "short_summary": "Bayesian community detection across network snapshots.",
        "functions": {name: {} for name in FUNCTIONS},
    }
