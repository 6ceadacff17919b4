"""Registered models, the back ends that reach them, and the verifier."""
