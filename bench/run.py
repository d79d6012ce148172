"""Usage: bench/run.py [SUITE...]

Runs the suites of bench/suites, or the named ones, and prints a Markdown table for each. Each suite is a module
with a generator `rows()`. The exit status is 1 if a goal is missed.
"""

import importlib
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tests/system"))


def main() -> int:
    missed = False
    for name in sys.argv[1:] or sorted(path.stem for path in (HERE / "suites").glob("*.py")):
        suite = importlib.import_module(f"suites.{name}")
        print(f"\n{suite.__doc__}\n\n| Work | hotscope | Beside it | Goal |\n| --- | --- | --- | --- |", flush=True)
        for row in suite.rows():
            missed = missed or row.met is False
            print(f"| {row.work} | {row.ours} | {row.peer} | {row.goal}{': missed' if row.met is False else ''} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
