"""Convert XRFF, Weka's XML format, to ARFF with Weka's loader."""

from wekafs.errors import WekafsError
from wekafs.weka.jvm import java_class
from wekafs.weka.jvm.exceptions import capture_stack_trace, get_message_line, guard_java_calls

_EXTERNAL_ACCESS_PROPERTY = "javax.xml.accessExternalDTD"
#: Enough for every double. The default is 6.
_MAX_DECIMAL_DIGITS = 340


def convert_xrff_to_arff(content: bytes, file_name: str) -> bytes:
    """Return the XRFF file `content` as ARFF in UTF-8, with the class attribute last."""
    with guard_java_calls(f"Cannot read {file_name} as XRFF"):
        system, loader = (
            java_class("java.lang.System"),
            java_class("weka.core.converters.XRFFLoader")(),
        )
        # Weka's XML parser would resolve an external entity, which can name any file or URL.
        previous_value = system.setProperty(_EXTERNAL_ACCESS_PROPERTY, "")
        try:
            loader.setSource(java_class("java.io.ByteArrayInputStream")(content))
            data = loader.getDataSet()
        except java_class("java.lang.Exception") as throwable:
            # The loader also reports a missing element with the exceptions of a bug.
            raise WekafsError(
                f"Cannot read {file_name} as XRFF: {get_message_line(throwable)}"
            ) from capture_stack_trace(throwable)
        finally:
            if previous_value is None:
                system.clearProperty(_EXTERNAL_ACCESS_PROPERTY)
            else:
                system.setProperty(_EXTERNAL_ACCESS_PROPERTY, previous_value)
        if 0 <= (class_index := data.classIndex()) < data.numAttributes() - 1:
            order = sorted(range(data.numAttributes()), key=lambda index: index == class_index)
            reorder = java_class("weka.filters.unsupervised.attribute.Reorder")()
            reorder.setAttributeIndicesArray(order)
            reorder.setInputFormat(data)
            data = java_class("weka.filters.Filter").useFilter(data, reorder)
        header = java_class("weka.core.Instances")(data, 0).toString()
        rows = (row.toStringMaxDecimalDigits(_MAX_DECIMAL_DIGITS) for row in data)
        return "\n".join([header, *rows, ""]).encode()
