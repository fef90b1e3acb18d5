"""The parts of the stored format, which docs/format.md describes."""
