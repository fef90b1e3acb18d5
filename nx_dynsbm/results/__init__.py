"""What the user gets back, and the only code that writes to their graphs."""

from .communities import Communities
from .evolving import EvolvingCommunities, SnapshotCommunities, Switch

__all__ = ["Communities", "EvolvingCommunities", "SnapshotCommunities", "Switch"]
