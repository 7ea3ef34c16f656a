"""Type checks that import no library."""

import sys

PIPELINE_CLASS = "sklearn.pipeline.Pipeline"


def is_instance_of(value: object, class_path: str) -> bool:
    """Test `value` against `class_path` without importing it: an unloaded class has no instances.

    Examples
    --------
    >>> is_instance_of(sys, "types.ModuleType"), is_instance_of(sys, PIPELINE_CLASS)
    (True, False)
    """
    module, _, name = class_path.rpartition(".")
    return isinstance(value, getattr(sys.modules.get(module), name, ()))
