"""The default methods and options, and those of each paper. A preset never sets the protocol."""

from dataclasses import dataclass, field
from typing import Any

from wekafs.errors import check_choice

#: The maximum number of terms in one class's rule.
MAX_RULE_TERMS = 16


@dataclass(frozen=True)
class Preset:
    """`methods` is for `compare`. The last four are for `train`, `select` and `curve`."""

    methods: tuple[str, ...]
    folds: int = 10
    weighting: str | None = None
    metric: str | None = None
    text_options: dict[str, Any] = field(default_factory=dict)
    training_method: str = "compact+linear"
    training_folds: int | None = None
    selector: str = "compact+linear"
    curves: tuple[str, ...] = ("compact", "top:score=ig", "top:score=chi2")


_PAPER1 = ("j48", "nb", "smo", "bagged-c45+nb", "boosted-c45+nb")
_PAPER2 = tuple(
    f"two-stage:metric={metric}{fixed}+smo"
    for fixed in (",pl=13,k=2000", ",pl=13,k=4000", "")
    for metric in ("tfidf", "gini", "mi")
)
_DEFAULT = Preset(
    (*_PAPER1, "linear", "boosted-c45+linear", "compact+linear", "auto"),
    training_method="auto",
    training_folds=5,
    selector="auto:k=fewest",
    curves=("auto", "top:score=ig", "top:score=chi2"),
)
#: The defaults for a table of Weka's attributes, which has no terms.
TABLE_PRESET = Preset(
    (*_PAPER1, "bagging", "adaboost"),
    selector="weka.attributeSelection.CfsSubsetEval",
    curves=("weka.attributeSelection.InfoGainAttributeEval",),
)
PRESETS = frozendict(
    {
        "paper1": Preset(_PAPER1, weighting="max-tfidf", text_options={"terms": "lucene"}),
        "paper2": Preset(
            _PAPER2,
            folds=5,
            weighting="counts",
            metric="accuracy",
            text_options={
                "terms": "lucene",
                "remove": ("emails", "urls", "dates"),
                "letters_only": True,
                "stop_words": "long",
            },
        ),
    }
)


def get_preset(name: str | None) -> Preset:
    """Return the preset `name`, or the defaults if it is None."""
    if name is None:
        return _DEFAULT
    check_choice("preset", name, PRESETS)
    return PRESETS[name]
