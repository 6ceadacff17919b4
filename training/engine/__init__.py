"""The child process of a training job: `python -m training.engine FOLDER`. It knows no database."""
