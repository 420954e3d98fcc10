"""Dagster's assets, checks, sensors and runs: glue, and no rules."""

import warnings

from dagster import BetaWarning, PreviewWarning

# Checks per day are a preview API; the minor version of Dagster is pinned for it.
for _category in (BetaWarning, PreviewWarning):
    warnings.filterwarnings("ignore", category=_category, module=r"inbox_assets\.|dagster\.")
