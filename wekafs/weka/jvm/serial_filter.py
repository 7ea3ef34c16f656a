"""Deserialize untrusted files through an allow list of classes (``java.io.ObjectInputFilter``).

The filter is JVM-wide, because a filter on one stream does not reach the streams that Weka's
classes open later, such as those of SerializedObject and SerializedClassifier. Java cannot remove
a JVM-wide filter, so the list also covers the copies that Weka makes while it fits.
"""

import re
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from wekafs.errors import WekafsError
from wekafs.utils.formatting import format_list
from wekafs.weka.jvm import bridge, java_class
from wekafs.weka.jvm.addons import Addons
from wekafs.weka.jvm.class_lookup import ADDON_HINT

#: These run scripts, or connect to URLs and databases.
_REJECTED_PATTERNS = ("weka.core.scripting.**", "weka.core.converters.**")
_WEKA_PACKAGES = [
    "associations",
    "attributeSelection",
    "classifiers",
    "clusterers",
    "core",
    "estimators",
    "filters",
]
_JDK_CLASSES_BY_PACKAGE = frozendict(
    {
        "java.io": "File",
        "java.lang": "Boolean Byte Character Double Enum Float Integer Long Number Object Short "
        "String StringBuffer StringBuilder",
        "java.math": "RoundingMode",
        "java.text": "DateFormat DateFormatSymbols DecimalFormat DecimalFormatSymbols Format "
        "NumberFormat SimpleDateFormat",
        "java.util": "ArrayList Arrays$ArrayList BitSet Calendar Date GregorianCalendar HashMap "
        "HashSet Hashtable LinkedHashMap LinkedHashSet LinkedList Locale Map$Entry Properties "
        "Random SimpleTimeZone Stack TimeZone TreeMap TreeSet Vector",
        "java.util.concurrent.atomic": "AtomicInteger",
        "java.util.function": "UnaryOperator",
        "java.util.regex": "Pattern",
        "sun.util.calendar": "ZoneInfo",
    }
)
_ALLOWED_PATTERNS = (
    *(f"weka.{package}.**" for package in _WEKA_PACKAGES),
    "weka.experiment.Stats",
    # The only bundled library that models contain is MTJ, for the matrices of regressions and PCA.
    "no.uib.cipr.matrix.**",
    *(
        f"{package}.{name}"
        for package, names in _JDK_CLASSES_BY_PACKAGE.items()
        for name in names.split()
    ),
)
#: A class descriptor: the tag TC_CLASSDESC, a length, and the name of a class or an array type.
_CLASS_DESCRIPTOR = re.compile(rb"r\x00(.)(?=([\[\w$.;]+))", re.DOTALL)


def deserialize_filtered(content: bytes, max_count: int, file_name: str) -> list[Any]:
    """Return up to `max_count` objects of the stream `content`. Call it in `guard_java_calls`."""
    _install_filter()
    objects: list[Any] = []
    try:
        source = java_class("java.io.ByteArrayInputStream")(content)
        stream = java_class("weka.core.SerializationHelper").getObjectInputStream(source)
        task = _make_read_task(stream)
        objects.append(bridge.run_task(task))
        with suppress(java_class("java.io.EOFException")):
            while len(objects) < max_count:
                objects.append(bridge.run_task(task))
    except java_class("java.lang.Exception") as throwable:
        if rejected := _find_rejected_classes(content):
            raise WekafsError(
                f"{file_name} was not loaded, because deserializing {format_list(rejected, 3)} "
                "could run code. Only Weka's model classes are allowed. If you trust the file, "
                f"{ADDON_HINT}."
            ) from None
        raise WekafsError(
            f"{file_name} is damaged, or needs another release or package of Weka ({throwable})."
        ) from None
    return objects


@cache
def _install_filter() -> None:
    config = java_class("java.io.ObjectInputFilter$Config")
    if config.getSerialFilter() is not None:
        raise WekafsError(
            "The JVM already has a serialization filter, so wekafs cannot install the one that "
            "loading a Weka model requires. Unset jdk.serialFilter."
        )
    rejected = (f"!{pattern}" for pattern in _REJECTED_PATTERNS)
    patterns = *rejected, *_ALLOWED_PATTERNS, *_list_addon_classes(), "!*"
    config.setSerialFilter(config.createFilter(";".join(patterns)))


@cache
def _list_addon_classes() -> frozenset[str]:
    """Return the classes of the user's jars and packages, except names with pattern syntax."""
    names = Addons.from_options().list_classes()
    return frozenset(name for name in names if re.fullmatch(r"[\w$.]+", name))


def _make_read_task(stream: Any) -> Any:
    """Return ``stream::readObject`` as a Callable, because a deep tree needs a task's stack."""
    stream_class, object_class = map(java_class, ("java.io.ObjectInputStream", "java.lang.Object"))
    signature = java_class("java.lang.invoke.MethodType").methodType(object_class.class_)
    lookup = java_class("java.lang.invoke.MethodHandles").publicLookup()
    handle = lookup.findVirtual(stream_class.class_, "readObject", signature).bindTo(stream)
    proxies = java_class("java.lang.invoke.MethodHandleProxies")
    return proxies.asInterfaceInstance(java_class("java.util.concurrent.Callable").class_, handle)


def _find_rejected_classes(content: bytes) -> list[str]:
    """Return the classes in `content` that the filter rejects. Java's exception names none."""
    names = (
        re.sub(r"^\[+L|;$", "", name[: length[0]].decode())
        for length, name in _CLASS_DESCRIPTOR.findall(content)
        if len(name) >= length[0]
    )
    return [name for name in dict.fromkeys(names) if "." in name and not _is_allowed(name)]


def _is_allowed(name: str) -> bool:
    if any(fnmatchcase(name, pattern) for pattern in _REJECTED_PATTERNS):
        return False
    return name in _list_addon_classes() or any(fnmatchcase(name, p) for p in _ALLOWED_PATTERNS)
