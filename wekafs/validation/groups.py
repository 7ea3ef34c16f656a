"""Route the documents' groups to every estimator that runs an inner cross-validation."""

from numbers import Integral
from typing import Any

import numpy as np
lazy from sklearn.utils.validation import has_fit_parameter

from wekafs.validation.folds import is_group_splitter, make_weka_folds
from wekafs.validation.targets import Targets


def route_groups(estimator: Any, targets: Targets, groups: Any) -> dict[str, Any]:
    """Return the ``fit`` parameters that pass `groups` to `estimator` or to its pipeline steps.

    If an estimator has a ``cv`` attribute but no ``groups`` parameter, its ``cv`` is replaced in
    place by folds that keep each group together.
    """
    if groups is None:
        return {}
    if has_fit_parameter(estimator, "groups"):
        return {"groups": groups}
    cv: Any = getattr(estimator, "cv", "")
    if cv is None or isinstance(cv, Integral):
        fold_count = min(5 if cv is None else int(cv), len(np.unique(groups)))
        estimator.cv = make_weka_folds(targets, fold_count, 1, np.asarray(groups))
    elif is_group_splitter(cv):
        estimator.cv = list(cv.split(targets.y, targets.y, groups))
    return {
        f"{step_name}__{parameter}": value
        for step_name, step in getattr(estimator, "steps", ())
        if hasattr(step, "fit")
        for parameter, value in route_groups(step, targets, groups).items()
    }
