from .comparison import benchmark as benchmark
from .comparison import least_population as least_population
from .comparison import summarize as summarize
from .plots import plot_convergence as plot_convergence
from .plots import plot_runs as plot_runs
