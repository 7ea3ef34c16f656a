"""The bridge to the Java virtual machine (JVM), through JPype."""

lazy from wekafs.weka.jvm.class_loading import java_class
lazy from wekafs.weka.jvm.runtime import (
    WEKAFS_JAR,
    build_jvm_options,
    find_java_home,
    find_weka_jars,
    format_heap_option,
)
lazy from wekafs.weka.jvm.startup import start_jvm

__all__ = [
    "WEKAFS_JAR",
    "build_jvm_options",
    "find_java_home",
    "find_weka_jars",
    "format_heap_option",
    "java_class",
    "start_jvm",
]
