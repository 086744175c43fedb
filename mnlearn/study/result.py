"""What `run_study` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from mnlearn.common.folder import output_folder
from mnlearn.learners.base import NetworkLearner
from mnlearn.model import IsingModel
from mnlearn.model.check import ModelCheck
from mnlearn.report import summaries
from mnlearn.report.findings import Analyses, Fit
from mnlearn.study.job import Job
from mnlearn.study.options import File
from mnlearn.study.output import file_names, write_report


@dataclass(frozen=True, eq=False, repr=False)
class Study(Analyses):
    """A network with its check and its analyses. Print it for a summary.

    Attributes
    ----------
    bootstrap, case_dropping, comparison : as `mnlearn.analysis` returns them; None if not run.
    communities : the result of ``bootstrap.communities()``.
    notices : the text of each warning of the run.
    """

    notices: Sequence[str]
    _fit: Fit
    _job: Job

    @property
    def fit(self) -> NetworkLearner:
        """The fitted learner."""
        return self._fit.learner

    @property
    def model(self) -> IsingModel:
        """The joint model: the learner's, or its refit if one was asked for."""
        return self._fit.model

    @property
    def check(self) -> ModelCheck:
        """Whether `model` reproduces the table."""
        return self._fit.check

    @property
    def edges(self) -> pd.DataFrame:
        """Source, target, coupling, weight or standardised, and any evidence; strongest first."""
        return self._fit.rated_edges

    @property
    def centrality(self) -> pd.DataFrame:
        """By name, each node's centralities, predictability and bridge measures."""
        return self.nodes.set_index("node").drop(columns=["community", "stability"])

    def summary(self) -> str:
        """Return what `mnlearn study` prints."""
        method, given, (title, data, _) = self._job.method, self.settings, self._job.datasets[0]
        stability = self.bootstrap, self.communities, self.case_dropping
        parts = [summaries.of_table(title, data), summaries.of_fit(self._fit)]
        parts.append(summaries.of_stability(method, given["resamples"], *stability))
        if self.comparison is not None:
            design = method, given["permutations"], given["paired"]
            parts.append(summaries.of_comparison(*design, self.comparison, self.sizes))
        if self._job.options.out is not None:
            parts += summaries.of_coupling_sets(self._fit)
        return "\n".join(parts)

    __repr__ = summary

    def save(self, folder: File, *, formats: Sequence[str] | None = None) -> None:
        """Write what `mnlearn study` writes. A file of yours that is in the way is an error."""
        job = self._job
        if formats is not None:
            job = replace(job, options=replace(job.options, formats=formats))
        with output_folder(folder, file_names(job, folder), job.inputs) as held:
            write_report(held, job, self._fit, self.notices, self)
