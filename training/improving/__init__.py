"""`viver improve`: rounds of finding a verifier's weak tasks, and training it on them."""
