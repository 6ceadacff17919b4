"""The expert level, where it needs scenes or questions of its own."""
