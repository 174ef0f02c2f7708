"""A historian's data, as read."""

from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(kw_only=True, eq=False, repr=False)
class History:
    data: pd.DataFrame
    tags: pd.DataFrame
    report: Any = None
