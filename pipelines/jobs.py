from pipelines.cleaning.job import Clean
from pipelines.generating import Generate
from pipelines.synthetic.job import Synthesize

__all__ = ["Clean", "Generate", "Synthesize"]
