"""Look up a Weka class by name, in Weka or in the user's packages and jars."""

from wekafs.errors import WekafsError
from wekafs.weka.jvm.addons import Addons
from wekafs.weka.jvm.class_loading import java_class
from wekafs.weka.jvm.exceptions import capture_stack_trace, get_message_line, guard_java_calls
from wekafs.weka.jvm.runtime import find_weka_jars

ADDON_HINT = "`packages=True` loads your installed Weka packages, and `jars` loads a jar"


def is_weka_name(name: str) -> bool:
    """Return whether `name` is a Java class and not a Python one, without starting Java."""
    return name.startswith("weka.") or ("." in name and Addons.from_options().contains_class(name))


def is_java_subclass(name: str, base: str) -> bool:
    """Return whether the class `name` exists and extends `base`."""
    with guard_java_calls(name):
        try:
            check_java_class(name, base, "class", base)
        except WekafsError:
            return False
        return True


def check_java_class(name: str, base: str, description: str, example: str) -> None:
    """Raise `WekafsError` unless `name` extends `base`. The caller holds the JPype lock."""
    try:
        loaded_class = java_class("weka.core.WekaPackageClassLoaderManager").forName(name)
    except java_class("java.lang.ClassNotFoundException"):
        raise WekafsError(
            f"Weka has no {description} {name!r}. {_format_missing_class_hint(name, example)}"
        ) from None
    except java_class("java.lang.LinkageError") as throwable:
        cause = f"{throwable.getClass().getSimpleName()}: {get_message_line(throwable)}"
        raise WekafsError(
            f"{name} cannot be loaded ({cause}). "
            "It may need another package or jar, or another release of Weka or Java."
        ) from capture_stack_trace(throwable)
    if not java_class(base).class_.isAssignableFrom(loaded_class):
        raise WekafsError(f"{name} is not a Weka {description}. Use a class such as {example}.")


def _format_missing_class_hint(name: str, example: str) -> str:
    addons, package = Addons.from_options(), _find_official_package(name)
    if addons.contains_class(name):
        return "Its package was not loaded. If Weka rejected the package, it printed the reason."
    addon_hint = f"{ADDON_HINT} (in Python, pass them to wekafs.weka.start_jvm first)."
    if package is None:
        return f"Use a fully qualified name, such as {example}. For other classes, {addon_hint}"
    source = f"It is in the Weka package {package}, which your Weka can install."
    return (
        f"{source} It is not among those in {addons.home}."
        if addons.home
        else f"{source} {addon_hint}"
    )


def _find_official_package(name: str) -> str | None:
    """Return the package of the class `name`, from python-weka-wrapper3's list of official ones."""
    listing = find_weka_jars()[0].with_name("pkg_suggestions.csv").read_text(encoding="utf-8")
    pairs = (line.partition(",") for line in listing.splitlines())
    return next((package for package, _, class_name in pairs if class_name == name), None)
