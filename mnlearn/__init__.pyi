from . import analysis as analysis
from . import benchmark as benchmark
from .data import DataWarning as DataWarning
from .data.tables.read import read_table as read_table
from .learners.base import NetworkLearner as NetworkLearner
from .learners.bayesian import BayesianIsing as BayesianIsing
from .learners.chi_square import ChiSquare as ChiSquare
from .learners.chow_liu import ChowLiu as ChowLiu
from .learners.cross_entropy import CrossEntropy as CrossEntropy
from .learners.elasso import ELasso as ELasso
from .learners.interaction_screening import InteractionScreening as InteractionScreening
from .learners.jemp import JEMP as JEMP
from .learners.l1 import L1Neighborhood as L1Neighborhood
from .learners.stepwise import StepwiseIsing as StepwiseIsing
from .model import IsingModel as IsingModel
from .report.drawing import network_layout as network_layout
from .report.network import plot_network as plot_network
from .report.results import plot_analysis as plot_analysis
from .stored import load_pickle as load_pickle
from .study.runs import run_study as run_study

__version__: str
