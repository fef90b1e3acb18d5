"""Workloads, peers and suites. Run ``python -m benchmarks --help`` from the repository root."""
