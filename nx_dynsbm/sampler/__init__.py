"""Markov chains over partitions. The sampler sees arrays, never graphs."""
