"""The sampler for members that move between communities."""
