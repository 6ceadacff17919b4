from pipelines.cleaning.job import Clean
from pipelines.generating import Generate
from pipelines.loops.job import Play
from pipelines.refining.job import Refine
from pipelines.suites.job import RunSuite
from pipelines.synthetic.job import Synthesize

__all__ = ["Clean", "Generate", "Play", "Refine", "RunSuite", "Synthesize"]
