from .comparison import benchmark as benchmark
from .comparison import least_population as least_population
from .summary import plot_runs as plot_runs
from .summary import summarize as summarize
