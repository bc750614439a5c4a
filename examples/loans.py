"""Draws loans.csv: `uv run python examples/loans.py`. No real person or lender is in it."""

from pathlib import Path

import numpy as np
import polars as pl

ROWS = 1000


def loans() -> pl.DataFrame:
    random = np.random.default_rng(0)
    income = random.lognormal(10.7, 0.4, ROWS).round(-2)
    debt_ratio = random.beta(2.2, 4.5, ROWS).round(2)
    late_payments = random.poisson(0.8, ROWS)
    housing = random.choice(["own", "mortgage", "rent"], ROWS, p=[0.2, 0.4, 0.4])
    is_risky = (
        (debt_ratio > 0.55) | (late_payments >= 3) | ((housing == "rent") & (income < 32_000))
    )
    has_defaulted = random.random(ROWS) < np.where(is_risky, 0.8, 0.06)
    years = random.integers(25, size=ROWS).astype(float)
    years[random.random(ROWS) < 0.08] = np.nan
    columns = {
        "loan_id": [f"L{number}" for number in range(1001, 1001 + ROWS)],
        "income": income.astype(int),
        "debt_ratio": debt_ratio,
        "late_payments": late_payments,
        "years_employed": pl.Series(years, nan_to_null=True).cast(int),
        "housing": housing,
        "purpose": random.choice(["car", "home", "study", "business"], ROWS),
        "outcome": np.where(has_defaulted, "defaulted", "repaid"),
    }
    return pl.DataFrame(columns)


if __name__ == "__main__":
    loans().write_csv(Path(__file__).with_suffix(".csv"))
