"""Print the H0 of each finished run in a folder beside the published value for that analysis."""

import argparse
import csv
import json
from pathlib import Path

INTERVALS = {"median": "interval_68", "mode": "shortest_68"}


def show(centre: float, minus: float, plus: float) -> str:
    return f"{centre:.1f} -{minus:.1f} +{plus:.1f}"


def own_result(summary_file: Path, statistic: str) -> str:
    if not summary_file.exists():
        return "not run"
    summary = json.loads(summary_file.read_text())
    if not summary["converged"]:
        return "not converged"
    hubble = summary["parameters"]["H0"]
    centre, (low, high) = hubble[statistic], hubble[INTERVALS[statistic]]
    return show(centre, centre - low, high - centre)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="holds a folder named after each run")
    results = parser.parse_args().results
    print(f"{'':24}{'':8}{'yours, 68%':>20}{'published':>20}")
    for row in csv.DictReader(Path(__file__).with_name("published.csv").read_text().splitlines()):
        own = own_result(results / row["run"] / "summary.json", row["statistic"])
        published = show(*(float(row[key]) for key in ("H0", "minus", "plus")))
        print(f"{row['run']:24}{row['statistic']:8}{own:>20}{published:>20}")


if __name__ == "__main__":
    main()
