"""A classifier and its header, read from a .model file that Weka saved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import isfinite, nan
from typing import Any, Self

import numpy as np

from wekafs.errors import WekafsError
from wekafs.utils.formatting import format_list
from wekafs.utils.warning_capture import emit_warning
from wekafs.weka.java_model import JavaModel
from wekafs.weka.jvm import java_class
from wekafs.weka.jvm.bridge import to_java_string
from wekafs.weka.jvm.exceptions import guard_java_calls
from wekafs.weka.jvm.serial_filter import deserialize_filtered

_MISSING_VALUES = ("", "?")


@dataclass(frozen=True, eq=False)
class SavedClassifier:
    """A fitted `model` with the Java `header` of its training data.

    `attribute_types` maps each attribute but the class, `label_name`, to its ARFF type.
    """

    model: JavaModel
    header: Any
    classname: str
    label_name: str
    attribute_types: dict[str, str]

    @classmethod
    def from_bytes(cls, content: bytes, file_name: str) -> Self:
        with guard_java_calls(f"Loading {file_name}"):
            classifier, header, *_ = *deserialize_filtered(content, 2, file_name), None
            if not isinstance(classifier, java_class("weka.classifiers.Classifier")):
                raise WekafsError(f"{file_name} does not contain a Weka classifier.")
            if not isinstance(header, java_class("weka.core.Instances")):
                raise WekafsError(
                    f"{file_name} has no header, so its attributes and classes are unknown. "
                    "Save it with the Explorer, or with -d on Weka's command line."
                )
            if header.classIndex() < 0 or not header.classAttribute().isNominal():
                raise WekafsError(f"{file_name} has no nominal class. wekafs does no regression.")
            label, get_type = (
                header.classAttribute(),
                java_class("weka.core.Attribute").typeToString,
            )
            types = {
                str(attribute.name()): str(get_type(attribute))
                for attribute in map(header.attribute, range(header.numAttributes()))
                if attribute.index() != label.index()
            }
            if "relational" in types.values():
                raise WekafsError(f"{file_name} has a relational attribute, which is unsupported.")
            model = JavaModel(classifier, [str(label.value(i)) for i in range(label.numValues())])
            return cls(model, header, str(classifier.getClass().getName()), label.name(), types)

    def compute_probabilities(self, columns: Mapping[str, Sequence[str]]) -> np.ndarray:
        """Return the class distributions, in declared order, of each attribute's raw strings."""
        with guard_java_calls(self.classname):
            instances = self.header.stringFreeStructure()
            row_count = max(map(len, columns.values()), default=0)
            matrix = np.full((row_count, instances.numAttributes()), nan)
            for index, attribute in enumerate(map(instances.attribute, range(matrix.shape[1]))):
                if index != instances.classIndex():
                    matrix[:, index] = _encode_column(attribute, columns[attribute.name()])
            instance_class = java_class("weka.core.DenseInstance")
            for values in matrix:
                instances.add(instance_class(1.0, values))
            return self.model.predict_instances(instances)


def _encode_column(attribute: Any, values: Sequence[str]) -> list[float]:
    """Return Weka's numeric encoding of `values`. An undeclared nominal value is missing."""
    if attribute.isString():
        return [attribute.addStringValue(to_java_string(value)) for value in values]
    distinct = [value for value in dict.fromkeys(values) if value.strip() not in _MISSING_VALUES]
    encode = _encode_nominal_value if attribute.isNominal() else _parse_number
    codes = {value: encode(attribute, value) for value in distinct}
    if undeclared := [value for value, code in codes.items() if np.isnan(code)]:
        emit_warning(
            f"The model does not declare {format_list(undeclared)} for {attribute.name()!r}, "
            "so those values are treated as missing."
        )
    return [codes.get(value, nan) for value in values]


def _encode_nominal_value(attribute: Any, value: str) -> float:
    # A missing value converts a DataFrame's integer column to floats, and a spreadsheet's TRUE
    # may be read in another case.
    variants = value, value.strip(), value.removesuffix(".0"), value.upper(), value.lower()
    indices = (attribute.indexOfValue(to_java_string(variant)) for variant in variants)
    return next((index for index in indices if index >= 0), nan)


def _parse_number(attribute: Any, value: str) -> float:
    try:
        number = _parse_date(attribute, value) if attribute.isDate() else float(value)
        if isfinite(number):
            return number
    except ValueError, java_class("java.text.ParseException"):
        pass
    expected = "a date" if attribute.isDate() else "a finite number"
    raise WekafsError(f"The model needs {expected} for {attribute.name()!r}, not {value!r}.")


def _parse_date(attribute: Any, value: str) -> float:
    """Return the milliseconds of a date in ISO format or in the attribute's, in local time."""
    try:
        return round(datetime.fromisoformat(value).timestamp() * 1000)
    except ValueError:
        return attribute.parseDate(to_java_string(value))
