"""A whole study, and the parts of it that are commands of their own."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mnlearn.common.folder import Folder
from mnlearn.common.parallel import cluster
from mnlearn.report import summaries
from mnlearn.study import steps
from mnlearn.study.index import update_index
from mnlearn.study.job import Job
from mnlearn.study.notices import collected_notices
from mnlearn.study.options import File
from mnlearn.study.output import file_names, items_of, resumable_folder, write, write_report
from mnlearn.study.progress import Progress
from mnlearn.study.result import Study

_FIT, _STABILITY = "the network and its check", "accuracy, communities and stability"
_COMPARISON, _REPORT = "comparing the groups", "tables, figures and the report"
_JOURNALS = {"study": "resamples", "stability": "stability", "compare": "compare"}


def run_study(
    table: Any, resamples: int = 1000, subsets: int | None = None, seed: int = 0, **options: Any
) -> Study:
    """Learn a table's network, check it, and find how far it can be trusted, as `mnlearn study`.

    Parameters
    ----------
    table : a DataFrame, an array or a path. The keywords of `read_table` say how to read it.
    resamples, subsets : for the bootstrap, and for case dropping: by default half as many.
    learner : a `NetworkLearner`, or a method's name; by default `BayesianIsing()`.
    covariates, weights, cluster, by, paired : columns that are no variables. Give their names or,
        for a table in memory, a Series or an array with a value for each row.
    require, forbid, min_sum, refit, all_pairs, export : as the flags of `mnlearn fit`.
    permutations, group_resamples, adjust_prevalence, level : as those of `mnlearn compare`.
    groups, labels, positions, minimum, maximum : as in `plot_network`, or the flags' files.
    out, formats : a folder to hold for the run, resume in and save to; its figures' formats.
    n_jobs, scheduler : workers (one by default; -1 for all cores), or a Dask cluster's address.
    checkpoint : a file that keeps finished resamples, so that the same call resumes after a kill.
    """
    keywords = {"resamples": resamples, "subsets": subsets, "seed": seed, **options}
    with _started("study", [table], keywords) as (job, folder, checkpoint, notices):
        settings, before = job.settings(), len(notices)
        groups = {} if job.options.by is None else steps.row_groups(job)
        of_comparison = notices[before:]
        regroupings = len(groups) * (settings["permutations"] + settings["group_resamples"])
        fits = {_FIT: 0, _STABILITY: resamples + settings["subsets"]}
        fits |= ({_COMPARISON: regroupings} if groups else {}) | ({_REPORT: 0} if folder else {})
        progress = Progress(fits, resumed=checkpoint is not None and Path(checkpoint).exists())

        progress.begin(_FIT)
        fit = steps.fit(job)
        if (evidence := job.rows.data.evidence) and evidence.cluster_name:
            settings["cluster"] = settings["cluster"] or evidence.cluster_name
        progress.time_a_fit(job.learner, job.rows, job.options.n_jobs)
        progress.begin(_STABILITY)
        stability = steps.stability(job, checkpoint)
        comparison, sizes, before = None, dict[str, int](), len(notices)
        if groups:
            progress.begin(_COMPARISON)
            comparison, sizes = steps.comparison(job, groups, checkpoint)
            settings |= {"paired": steps.pairing(groups), "adjust_prevalence": comparison.adjusted}
        of_comparison += notices[before:]
        study = Study(settings, *stability, comparison, sizes, of_comparison, [*notices], fit, job)
        if folder:
            progress.begin(_REPORT)
            write_report(folder, job, fit, study.notices, study)
    return study


def run_fit(table: Any, **options: Any) -> str:
    """Do the fit of `run_study` alone, and return its summary."""
    with _started("fit", [table], options) as (job, folder, _, notices):
        fit = steps.fit(job)
        if folder:
            write_report(folder, job, fit, notices)
    sets = summaries.of_coupling_sets(fit) if folder else []
    return _summary(job, summaries.of_fit(fit), *sets)


def run_stability(table: Any, **options: Any) -> str:
    """Do the resampling of `run_study` alone, and return its summary."""
    with _started("stability", [table], options) as (job, folder, checkpoint, _):
        found = steps.stability(job, checkpoint)
        if folder:
            write(folder.scratch, items_of(found), job.options.formats)
            update_index(folder, job)
    return _summary(job, summaries.of_stability(job.method, job.options.resamples, *found))


def run_compare(tables: Sequence[Any], **options: Any) -> str:
    """Compare several tables, or the groups of one, and return a summary."""
    if (len(tables) > 1) == (options.get("by") is not None):
        raise ValueError("give either two or more files, or one file and --by COLUMN")
    if len(tables) > 1 and "median" in (options.get("binarize") or {}).values():
        raise ValueError("each file has its own median; give --binarize a number, or use --by")
    with _started("compare", tables, options) as (job, folder, checkpoint, _):
        groups = steps.row_groups(job)
        comparison, sizes = steps.comparison(job, groups, checkpoint)
        if folder:
            write(folder.scratch, items_of([comparison], **job.network), job.options.formats)
            update_index(folder, job)
    design = job.method, job.options.permutations, steps.pairing(groups)
    return _summary(job, summaries.of_comparison(*design, comparison, sizes))


@contextmanager
def _started(
    kind: str, sources: Sequence[Any], keywords: Mapping[str, Any]
) -> Iterator[tuple[Job, Folder | None, File | None, list[str]]]:
    """Read the inputs, take the output folder and reach the workers, for the block.

    Yield the job, its folder, the file of its resamples, and a list that gathers the warnings.
    """
    with collected_notices() as notices:
        job = Job.of(kind, sources, keywords)
        out, checkpoint = job.options.out, job.options.checkpoint
        name = _JOURNALS.get(kind) if checkpoint is None else None
        with (
            resumable_folder(out, file_names(job, out), job.inputs, name) as (folder, journal),
            cluster(job.options.scheduler),
        ):
            yield job, folder, checkpoint or journal, notices


def _summary(job: Job, *parts: str) -> str:
    tables = [summaries.of_table(title, data) for title, data, _ in job.datasets]
    if len({frozenset(zip(d.names, d.levels or (), strict=False)) for _, d, _ in job.datasets}) > 1:
        tables.append("The comparison puts all files into one coding, with 1 as in the first.")
    return "\n".join([*tables, *parts])
