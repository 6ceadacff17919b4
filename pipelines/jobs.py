from pipelines.generating import Generate

__all__ = ["Generate"]
