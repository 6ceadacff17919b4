"""Training verifiers with DAPO. Only `training.engine`, which runs in a child process, imports torch."""
