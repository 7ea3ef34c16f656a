"""Run Weka's attribute evaluators and search methods in the JVM."""

from typing import Any

import numpy as np

from wekafs.errors import WekafsError
from wekafs.weka.dataset import WekaDataset
from wekafs.weka.jvm import bridge, java_class
from wekafs.weka.jvm.class_lookup import is_java_subclass
from wekafs.weka.jvm.exceptions import guard_java_calls
from wekafs.weka.stock import instantiate_weka_class

PACKAGE = "weka.attributeSelection."
FILTER = "weka.filters.supervised.attribute.AttributeSelection"
_EXAMPLE_BY_BASE = frozendict(ASEvaluation="InfoGainAttributeEval", ASSearch="BestFirst")


def make_selection(command: str, search: str = "", k: int | None = None) -> Any:
    """Return Weka's AttributeSelection, configured with an evaluator and a search method."""
    with guard_java_calls(command.strip().partition(" ")[0]):
        evaluator_args, search_args = _split_evaluator_and_search(_split_options(command))
        if search_args and search:
            raise WekafsError(f"{evaluator_args[0]} already names a search method. Omit `search`.")
        evaluator = _instantiate_component("ASEvaluation", evaluator_args, "attribute evaluator")
        if isinstance(evaluator, java_class(PACKAGE + "AttributeTransformer")):
            raise WekafsError(
                f"{evaluator_args[0]} makes new attributes, but a selector can only keep existing "
                "ones. To classify with the new attributes, use the method "
                f"weka.classifiers.meta.AttributeSelectedClassifier -E {evaluator_args[0]} "
                f"-S {PACKAGE}Ranker -W weka.classifiers.trees.J48"
            )
        is_univariate = isinstance(evaluator, java_class(PACKAGE + "AttributeEvaluator"))
        default_search = [PACKAGE + ("Ranker" if is_univariate else "BestFirst")]
        searcher = _instantiate_component(
            "ASSearch", search_args or _split_options(search) or default_search, "search"
        )
        if is_univariate != isinstance(searcher, java_class(PACKAGE + "Ranker")):
            unit = "single attributes" if is_univariate else "whole subsets"
            raise WekafsError(
                f"{evaluator_args[0]} scores {unit}, "
                f"so it cannot be used with {searcher.getClass().getName()}. Its default search is "
                f"{default_search[0]}."
            )
        if k is not None:
            _set_selection_size(searcher, k)
        selection = java_class(PACKAGE + "AttributeSelection")()
        selection.setEvaluator(evaluator)
        selection.setSearch(searcher)
        return selection


def _split_options(command: str) -> list[str]:
    return list(java_class("weka.core.Utils").splitOptions(command))


def _instantiate_component(base: str, args: list[str], description: str) -> Any:
    name, *options = args or [""]
    return instantiate_weka_class(
        PACKAGE + base, name, options, description, PACKAGE + _EXAMPLE_BY_BASE[base]
    )


def _split_evaluator_and_search(args: list[str]) -> tuple[list[str], list[str]]:
    """Parse the filter's syntax, ``EVALUATOR -s "SEARCH"``, or ``EVALUATOR SEARCH``."""
    if args[:1] == [FILTER]:
        options = dict(zip(args[1::2], args[2::2], strict=False))
        if len(args) % 2 == 0 or options.keys() - {"-E", "-S"}:
            raise WekafsError(f'{FILTER} takes -E "EVALUATOR" and -S "SEARCH", each in quotes.')
        return _split_options(options.get("-E", PACKAGE + "CfsSubsetEval")), _split_options(
            options.get("-S", "")
        )
    for index, arg in enumerate(args[1:], 1):
        follows_flag, name = args[index - 1] in ("-s", "-S"), arg.strip().partition(" ")[0]
        if "." in name and is_java_subclass(name, PACKAGE + "ASSearch"):
            before, after = args[: index - follows_flag], args[index + 1 :]
            return (
                (before + after, _split_options(arg)) if name != arg else (before, [name, *after])
            )
        if follows_flag and name.startswith("weka."):
            return args[: index - 1], [name]
    return args, []


def _set_selection_size(searcher: Any, k: int) -> None:
    name = searcher.getClass().getName()
    if not isinstance(searcher, java_class(PACKAGE + "RankedOutputSearch")):
        raise WekafsError(f"{name} determines the number of attributes, so it takes no k.")
    if searcher.getNumToSelect() >= 0:
        raise WekafsError(f"{name} takes either -N or k, not both.")
    searcher.setGenerateRanking(True)
    searcher.setNumToSelect(k)


def select_attributes(selection: Any, dataset: WekaDataset) -> tuple[np.ndarray, dict[int, float]]:
    """Return the selected columns and, if the search ranks, their merits in descending order."""
    with guard_java_calls("Weka's attribute selection"):
        instances = dataset.to_instances()
        bridge.run_task(java_class(bridge.TASK_THREAD_CLASS).selectTask(selection, instances))
        selected = bridge.to_numpy(selection.selectedAttributes())
        selected = selected[selected != instances.classIndex()]
        if not bridge.get_field(selection, "m_doRank"):
            return selected, {}
        ranked = (
            bridge.to_numpy(selection.rankedAttributes()[: len(selected)]) if len(selected) else ()
        )
        return selected, {int(column): float(merit) for column, merit in ranked}
