from .experiment import make_model as make_model
from .experiment import run as run
from .summary import plot as plot
from .summary import summarize as summarize
