"""What NetworkX learns about this backend on every import. It must import nothing."""


def get_info() -> dict[str, object]:
    return {"backend_name": "dynsbm", "project": "nx-dynsbm", "package": "nx_dynsbm"}
