"""The computations of a study: the fit, its stability, and the comparison of groups."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from sklearn.base import clone

from mnlearn import analysis
from mnlearn.analysis import resampling
from mnlearn.analysis.community import CommunityStability
from mnlearn.analysis.comparison import Comparison
from mnlearn.analysis.stability import Bootstrap, CaseDropping
from mnlearn.common.activity import doing
from mnlearn.learners.evidence import heeds_rows
from mnlearn.report.findings import Fit, Refit
from mnlearn.study.datasets import Dataset, match, split
from mnlearn.study.identifiers import identified
from mnlearn.study.job import Job
from mnlearn.study.options import File


def fit(job: Job) -> Fit:
    """Fit a copy of the learner, refit its model if asked to, and check that."""
    options, learner, (data, covariates) = job.options, clone(job.learner), job.rows
    if options.n_jobs is not None and "n_jobs" in learner.get_params():
        learner.set_params(n_jobs=options.n_jobs)
    doing("Fitting the network")
    learner = resampling.fit(learner, job.rows)
    doing("Fitting the joint model")
    model, min_sum = learner.model_, learner.evidence_.min_sum
    refit: Refit = "all pairs" if options.all_pairs else "edges" if options.refit else None
    if refit:
        doing(f"Refitting the model on {refit}")
        model = model.refit(data, options.all_pairs, options.seed, min_sum=min_sum)
    doing("Checking the model against the table")
    check = analysis.check_model(model, data, min_sum=min_sum, seed=options.seed)
    if model.misfit and not check.misfit:  # other draws must not clear it
        check = replace(check, problems=(model.misfit,))
    title, adjusted = Path(job.datasets[0].title).name, [] if covariates is None else [*covariates]
    found = Fit(title, job.command, job.method, data, learner, model, check, refit, adjusted)
    if found.misfit:
        warnings.warn(found.verdict, stacklevel=2)
    return found


def stability(
    job: Job, checkpoint: File | None
) -> tuple[Bootstrap, CommunityStability, CaseDropping | None]:
    """Run one bootstrap, for the intervals, tests and communities, and then drop cases."""
    options, (_, data, aside), groups = job.options, job.datasets[0], job.network["groups"]
    work: dict[str, Any] = {"n_jobs": options.n_jobs, "checkpoint": checkpoint}
    common: dict[str, Any] = work | {
        "learner": job.learner,
        "covariates": aside.get("covariates"),
        "seed": options.seed,
    }
    doing("Fitting the network, and resampling the rows")
    bootstrap = analysis.bootstrap(
        data, resamples=options.resamples, level=options.level, groups=groups, **common
    )
    communities, dropping = bootstrap.communities(**work), None
    if subsets := options.subset_count:
        doing("Dropping cases")
        groups = communities.nodes["community"].to_numpy() if groups is None else groups
        dropping = analysis.case_dropping(data, resamples=subsets, groups=groups, **common)
    return bootstrap, communities, dropping


def row_groups(job: Job) -> dict[str, Dataset]:
    """Return the groups to compare by their labels: the tables, or the parts of the only one."""
    if job.options.by is not None:
        groups = split(job.datasets[0])
    else:
        titles = [dataset.title for dataset in job.datasets]
        labels = [f"{t} ({k})" if titles.count(t) > 1 else t for k, t in enumerate(titles, 1)]
        groups = dict(zip(labels, job.datasets, strict=True))
    if job.options.paired is not None:
        return match(groups)
    if job.options.cluster is not None or not heeds_rows(job.learner):
        return groups
    return identified(groups, one_table=job.options.by is not None)


def pairing(groups: dict[str, Dataset]) -> str:
    """Return the name of the column within whose values the groups' rows are exchanged, or ""."""
    aside = next(iter(groups.values())).aside
    return ", ".join(map(str, aside.get("paired", aside.get("pairing", ()))))


def comparison(
    job: Job, groups: dict[str, Dataset], checkpoint: File | None
) -> tuple[Comparison, dict[str, int]]:
    """Return the tests of whether the groups have one network, and the rows of each."""
    options, asides = job.options, [group.aside for group in groups.values()]
    people = [aside.get("cluster", aside.get("people")) for aside in asides]
    doing("Fitting the groups, and comparing them")
    found = analysis.compare(
        {label: group.data for label, group in groups.items()},
        learner=job.learner,
        paired=bool({"paired", "people"} & set(asides[0])) or None,
        permutations=options.permutations,
        resamples=options.group_resample_count,
        level=options.level,
        adjust_prevalence=options.adjust_prevalence is not False,
        clusters=people,
        covariates=[aside.get("covariates") for aside in asides],
        seed=options.seed,
        n_jobs=options.n_jobs,
        checkpoint=checkpoint,
    )
    return found, {label: len(group.data.spins) for label, group in groups.items()}
