"""Each answers a sample from its prompt and pixels, and imports nothing from the generators."""
