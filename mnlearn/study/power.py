"""A power analysis from a model file to its folder."""

from collections.abc import Mapping
from typing import Any

from mnlearn import analysis
from mnlearn.common.activity import doing
from mnlearn.common.parallel import cluster
from mnlearn.common.wording import counted
from mnlearn.model import IsingModel
from mnlearn.report import summaries
from mnlearn.study.notices import collected_notices
from mnlearn.study.options import File, Options, method_name
from mnlearn.study.output import items_of, resumable_folder, write


def run_power(file: File, design: Mapping[str, Any], **keywords: Any) -> str:
    """Run `analysis.power` with the arguments `design` on a model file, and return a summary."""
    options, model = Options.of(keywords), IsingModel.load(file)
    learner = options.new_learner()
    writes = ["power.csv", "power_studies.csv", *(f"power.{kind}" for kind in options.formats)]
    with (
        collected_notices(),
        resumable_folder(options.out, writes, [file], "power") as (folder, checkpoint),
        cluster(options.scheduler),
    ):
        work: dict[str, Any] = {"n_jobs": options.n_jobs, "checkpoint": checkpoint}
        doing("Sampling the model, and fitting a first study")
        result = analysis.power(model, learner, seed=options.seed, **design, **work)
        if folder:
            write(folder.scratch, items_of([result]), options.formats)
    size = f"{counted(model.n, 'variable')}, {counted(model.sparse_couplings.nnz // 2, 'edge')}"
    return f"{file}: {size}\n{summaries.of_power(method_name(learner), design['repeats'], result)}"
