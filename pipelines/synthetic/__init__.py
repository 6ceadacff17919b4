"""Synthetic training data, by the two methods of the paper's section 4.1."""
