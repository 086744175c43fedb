"""All that can be asked of a study, with the defaults, and the checks that need no table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from sklearn.utils.validation import has_fit_parameter

from mnlearn.analysis.comparison import RESAMPLES
from mnlearn.analysis.intervals import check_level
from mnlearn.analysis.resampling import prepare_learner
from mnlearn.common.checks import choice, known_keywords, whole_number
from mnlearn.common.figures import FORMATS
from mnlearn.common.types import File
from mnlearn.data.tables.options import TableOptions, as_list
from mnlearn.learners.base import NetworkLearner
from mnlearn.learners.constraints import Edges
from mnlearn.learners.evidence import ROWS
from mnlearn.learners.names import DEFAULT, LEARNERS, make_learner

ROLES = ("weights", "by", "paired", "cluster", "covariates")  # of columns that are no variables
_COUNTS = {"resamples": 1, "subsets": 0, "permutations": 1, "group_resamples": 0, "seed": 0}


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of `run_study`. `reading` holds those that it shares with `read_table`."""

    reading: TableOptions = field(default_factory=TableOptions)
    weights: Any = None
    weights_are: str | None = None
    by: Any = None
    paired: Any = None
    cluster: Any = None
    covariates: Any = None

    learner: NetworkLearner | str | None = None
    require: Edges = None
    forbid: Edges = None
    min_sum: int | None = None
    rows: str | None = None
    refit: bool = False
    all_pairs: bool = False

    resamples: int = 1000
    subsets: int | None = None
    permutations: int = 1000
    group_resamples: int | None = None
    adjust_prevalence: bool | None = None
    level: float = 0.95
    seed: int = 0

    groups: Any = None
    labels: Any = "auto"
    positions: Any = None
    minimum: float = 0.0
    maximum: float | None = None

    out: File | None = None
    formats: Sequence[str] = FORMATS
    export: Sequence[str] | None = None
    command: str | None = None  # the words that repeat the run, if it was no Python call

    n_jobs: int | None = None
    scheduler: str | None = None
    checkpoint: File | None = None

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "Options":
        """Sort a call's keywords into the reader's and the rest."""
        readers = {each.name for each in fields(TableOptions)} - {"aside"}
        own = {name: value for name, value in keywords.items() if name not in readers}
        known_keywords("run_study", cls, own)
        return cls(reading=TableOptions(**{k: keywords[k] for k in readers & set(keywords)}), **own)

    def __post_init__(self) -> None:
        """Refuse at once what a later step would."""
        check_level(self.level)
        if self.rows is not None:
            choice("rows", self.rows, ROWS)
        if self.weights_are is not None and self.weights is None:
            raise ValueError("--weights-are describes the weights: add --weights COLUMN")
        for name, least in _COUNTS.items():
            if (given := getattr(self, name)) is not None or name == "seed":
                whole_number(name, given, least=least)
        for name, kinds in (("formats", FORMATS), ("export", ("graphml", "uai"))):
            chosen = [choice(name, kind, kinds) for kind in as_list(getattr(self, name))]
            object.__setattr__(self, name, chosen)
        if (self.refit or self.all_pairs) and self.covariates is not None:
            raise ValueError(
                "a refit knows nothing of covariates, and would put their effects back into the "
                "couplings; give --refit or --covariates"
            )

    @property
    def subset_count(self) -> int:
        """The subsets for case dropping: by default, half as many as the resamples."""
        return (self.resamples + 1) // 2 if self.subsets is None else self.subsets

    @property
    def group_resample_count(self) -> int:
        """The bootstraps for the intervals of a comparison."""
        given = self.group_resamples
        return min(self.permutations, RESAMPLES) if given is None else given

    def new_learner(self) -> NetworkLearner:
        """Return an unfitted learner with the constraints and corrections that were asked for."""
        given = DEFAULT if self.learner is None else self.learner
        learner = prepare_learner(make_learner(given) if isinstance(given, str) else given)
        if not isinstance(learner, NetworkLearner):
            raise ValueError(
                f"a study needs a NetworkLearner, which {type(learner).__name__} is not; derive it "
                "from that class, or use the functions of mnlearn.analysis"
            )
        method = method_name(learner)
        if self.covariates is not None and not has_fit_parameter(learner, "covariates"):
            raise ValueError(f"{method} takes no --covariates; --method bayes does")
        if self.min_sum is not None and "min_sum" not in learner.get_params():
            raise ValueError(f"{method} takes no --min-sum; bayes and elasso do")
        asked = {"required": self.require, "forbidden": self.forbid, "min_sum": self.min_sum}
        if self.rows not in (None, "auto"):
            if "rows" not in learner.get_params():
                raise ValueError(f"{method} takes no --rows; --method bayes does")
            learner.set_params(rows=self.rows)
        for name, value in asked.items():
            if value is not None:
                if getattr(learner, name) not in (None, value):
                    raise ValueError(f"the learner has another {name} already; give one of them")
                learner.set_params(**{name: value})
        if self.all_pairs and learner.forbidden:
            raise ValueError("--all-pairs would join the pairs that --forbid names; give one")
        return learner


def method_name(learner: NetworkLearner) -> str:
    """Return the name that ``--method`` has for a learner, or else that of its class."""
    own = type(learner).__name__
    return next((name for name, kind in LEARNERS.items() if kind == own), own)
