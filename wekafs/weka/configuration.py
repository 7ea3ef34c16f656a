"""Inspect a configured Weka classifier: whether it reads raw text, or has a cost matrix.

Call these functions inside `guard_java_calls`.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

from wekafs.weka.jvm import java_class

# The probe must survive a filter's attribute range and its minimum term frequency.
_PROBE_ATTRIBUTE_COUNT, _PROBE_TERM_FREQUENCY = 10, 500


def is_text_classifier(classifier: Any) -> bool:
    """Return whether `classifier`, or one nested in it, is configured for string attributes."""
    return any(map(_reads_strings, _iterate_classifiers(classifier)))


def has_cost_matrix(classifier: Any) -> bool:
    """Return whether `classifier`, or one nested in it, has a cost matrix."""
    return any(hasattr(nested, "getCostMatrix") for nested in _iterate_classifiers(classifier))


def _get_base_classifiers(classifier: Any) -> list[Any]:
    if hasattr(classifier, "getClassifiers"):
        return list(classifier.getClassifiers())
    return [classifier.getClassifier()] if hasattr(classifier, "getClassifier") else []


def _iterate_classifiers(classifier: Any) -> Iterator[Any]:
    yield classifier
    for base_classifier in _get_base_classifiers(classifier):
        yield from _iterate_classifiers(base_classifier)


def _reads_strings(classifier: Any) -> bool:
    """Return whether `classifier` itself reads strings, apart from its base classifiers."""
    if hasattr(classifier, "getFilter") and _converts_strings(classifier.getFilter()):
        return True
    if _get_base_classifiers(classifier):
        return False
    capabilities = classifier.getCapabilities()
    capability = java_class("weka.core.Capabilities$Capability")
    # ZeroR, and any class that inherits the default capabilities, accepts every attribute type.
    accepts_any_type = capabilities.handles(capability.RELATIONAL_ATTRIBUTES)
    return capabilities.handles(capability.STRING_ATTRIBUTES) and not accepts_any_type


def _converts_strings(weka_filter: Any) -> bool:
    """Return whether `weka_filter` replaces string attributes with attributes of another type.

    Capabilities do not decide this: most filters accept strings, and pass them through.
    """
    if hasattr(weka_filter, "getFilters"):
        return any(map(_converts_strings, weka_filter.getFilters()))
    return _probe_filter(java_class("weka.core.Utils").toCommandLine(weka_filter))


@cache
def _probe_filter(command: str) -> bool:
    """Apply the filter of `command` to synthetic texts, and return whether it converts them."""
    utils = java_class("weka.core.Utils")
    name, *options = utils.splitOptions(command)
    filter_class, probe = java_class("weka.filters.Filter"), _make_probe_instances()
    try:
        weka_filter = utils.forName(filter_class.class_, name, options)
        weka_filter.setInputFormat(probe)
        output = filter_class.useFilter(probe, weka_filter)
    except java_class("java.lang.Exception"):
        return False
    is_string = [bool(output.attribute(i).isString()) for i in range(output.numAttributes())]
    # The class attribute is the only one of the probe that is not a string.
    return is_string.count(True) < _PROBE_ATTRIBUTE_COUNT and is_string.count(False) > 1


def _make_probe_instances() -> Any:
    lines = [
        "@relation probe",
        *(f"@attribute text_{index} string" for index in range(_PROBE_ATTRIBUTE_COUNT)),
        "@attribute label {a,b}",
        "@data",
        *(
            f"'{word * _PROBE_TERM_FREQUENCY}'," * _PROBE_ATTRIBUTE_COUNT + label
            for word, label in (("crude oil ", "a"), ("winter wheat ", "b"))
        ),
    ]
    probe = java_class("weka.core.Instances")(java_class("java.io.StringReader")("\n".join(lines)))
    probe.setClassIndex(_PROBE_ATTRIBUTE_COUNT)
    return probe
