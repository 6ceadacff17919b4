"""Training on many nodes: files for verl, and a job on a Ray cluster."""
