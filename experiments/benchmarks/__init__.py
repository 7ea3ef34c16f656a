"""Every feature timed beside a peer. Run ``python -m experiments.benchmarks --help``."""
