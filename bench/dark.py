"""Benchmarks of dark sirens. Each prints its figures, and fails if one misses its target."""

import argparse
import importlib
import sys

PARTS = {
    "peer": "agreement and speed beside gwcosmo",
    "coverage": "whether H0 intervals hold the truth at their stated rate",
    "scale": "time and memory for 1e7 and 1e8 galaxies, and the luminosity function",
    "posterior": "141 events with FullPop-4.0 and a DES-like survey",
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    meanings = "; ".join(f"{name}: {meaning}" for name, meaning in PARTS.items())
    parser.add_argument("part", nargs="?", default="peer", choices=PARTS, help=meanings)
    rows = []
    for row in importlib.import_module(f"dark_{parser.parse_args().part}").measure_all():
        print(*row[:2], sep=": ", file=sys.stderr)
        rows.append(row)
    print()
    for label, figure, met in rows:
        print(f"{label:58}{figure}{'' if met else '   MISSED'}")
    return 0 if all(met for _, _, met in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
