"""The time of `mnlearn study` with its defaults on the Wenchuan symptoms, once compiled."""

import tempfile

from _common import reference_folder
from command_times import mnlearn

if __name__ == "__main__":
    study = ["study", reference_folder() / "tables" / "wenchuan.csv"]
    with tempfile.TemporaryDirectory() as cache:
        for name, flags in {"binarised": ["--binarize", 2], "ordered": []}.items():
            mnlearn(*study, *flags, "--resamples", 100, "--jobs", 1, cache=cache)
            cpu, wall = mnlearn(*study, *flags, cache=cache)
            print(f"{name}: {wall:.1f} s, and {cpu:.1f} s of CPU", flush=True)
