from .commands import run_commands as run_commands
from .files import staged_output as staged_output
from .files import write_csv as write_csv
from .jit import kernel as kernel
from .parallel import cluster as cluster
from .parallel import progress as progress
