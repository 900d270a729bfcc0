"""Prints Markdown tables."""
from jobs import Timings


def table(*columns: str) -> None:
    print("\n| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")


def row(*cells: object) -> None:
    print("| " + " | ".join(f"{cell:,.1f}" if isinstance(cell, float) else str(cell)
                            for cell in cells) + " |", flush=True)


def ratio(value: float) -> str:
    return f"{value:.3f}" if value < 0.1 else f"{value:.2f}"


def sides(timings: Timings, case: str) -> tuple[float, float, str]:
    return timings[f"{case}/native"], timings[f"{case}/guarded"], ratio(timings[f"{case}/ratio"])
