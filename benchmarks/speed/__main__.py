"""python -m benchmarks.speed [PART ...]. It needs `pip install ".[benchmark]"`, and runs on two CPU cores."""

import argparse
import os
from importlib import import_module

from benchmarks.tables import print_table

PARTS = ("kcit", "headline", "errors", "tokens", "waiting", "scale")


def main() -> None:
    parser = argparse.ArgumentParser(description="Print ProCI's speed beside its peers'.")
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS))
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    os.environ.update(PROCI_DEVICE="cpu", OMP_NUM_THREADS="2", OPENBLAS_NUM_THREADS="2")
    for part in parser.parse_args().parts or PARTS:
        print_table(import_module(f"benchmarks.speed.{part}").lines())


if __name__ == "__main__":
    main()
