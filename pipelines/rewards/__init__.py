"""A verifier as the reward for training image models, and people's check on that reward."""
