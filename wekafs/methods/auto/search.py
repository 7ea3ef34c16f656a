"""The hyperparameter search of ``auto``: one pass of coordinate ascent on a subsample."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from wekafs.classifiers import thresholds
from wekafs.classifiers.multilabel import MultilabelLinearModel
from wekafs.methods.auto.hyperparameters import Hyperparameters
from wekafs.methods.auto.inner_validation import (
    ValidationScore,
    split_inner_folds,
    subsample_training_set,
)
from wekafs.methods.auto.trainer import Trainer
from wekafs.methods.training_set import TrainingSet
from wekafs.text.weights import Weights
from wekafs.validation.folds import Fold
from wekafs.validation.inner_validation import InnerFold, validate_candidates

# The subsample is a quarter of the documents, within these limits.
_SAMPLE_SIZE_LIMITS, _MAX_CLASSES = (2400, 12_000), 20
_FOLD_COUNT, _MIN_VALIDATION_SIZE = 3, 400
_MAX_ITERATIONS = 6
# Most candidates score alike, so accepting every small improvement would fit noise.
_STANDARD_ERRORS = 1.5
_LOG_RATIO_EXPONENTS = 3.0, 0.5
# Class weights are tuned only if the largest class exceeds the smallest by this factor.
_MIN_IMBALANCE_RATIO = 1.2

#: Fits the weighting on the training rows of a fold.
type WeightFitter = Callable[[TrainingSet], Weights]


def search_hyperparameters(
    training: TrainingSet,
    initial: Hyperparameters,
    fit_weights: WeightFitter,
    metric: str | None,
    *,
    tune_class_weights: bool,
    tune_blocks: bool = False,
) -> Hyperparameters:
    """Change each hyperparameter of `initial` in turn, if that improves `metric` significantly."""
    sample_size = int(np.clip(len(training) // 4, *_SAMPLE_SIZE_LIMITS))
    sample = subsample_training_set(training, _MAX_CLASSES, sample_size)
    is_multilabel = training.targets.is_multilabel
    validation_size = thresholds.MIN_VALIDATION_SIZE if is_multilabel else _MIN_VALIDATION_SIZE
    folds = [
        _prepare_fold(sample, split, fit_weights, _MAX_ITERATIONS)
        for split in split_inner_folds(sample, _FOLD_COUNT, validation_size)
    ]
    if not folds:
        return initial

    def score_candidate(params: Hyperparameters) -> ValidationScore:
        return validate_candidates([params], folds, partial(ValidationScore, metric=metric))[
            0
        ].score

    best, best_score = initial, score_candidate(initial)
    for name, values in _list_alternatives(initial, sample, tune_class_weights, tune_blocks):
        for value in values:
            candidate = replace(best, **{name: value})
            if (score := score_candidate(candidate)).is_better_than(best_score, _STANDARD_ERRORS):
                best, best_score = candidate, score
                break
    return best


def tune_thresholds(
    model: MultilabelLinearModel,
    training: TrainingSet,
    params: Hyperparameters,
    fit_weights: WeightFitter,
    metric: str | None,
    max_iterations: int,
) -> MultilabelLinearModel:
    """Return `model` with thresholds from inner folds of all `training`, refitted by `params`."""
    tuned = thresholds.Thresholds.make_default(training.targets)
    if splits := split_inner_folds(training, thresholds.FOLD_COUNT, thresholds.MIN_VALIDATION_SIZE):
        folds = (_prepare_fold(training, split, fit_weights, max_iterations) for split in splits)
        held_out = validate_candidates([params], folds)[0].held_out
        sizes = held_out.train_targets.count_classes()
        tuned = thresholds.learn_thresholds(held_out.outputs, held_out.actual, sizes, metric)
    return tuned.apply_to(model, training.targets.count_classes())


def _list_alternatives(
    initial: Hyperparameters, sample: TrainingSet, tune_class_weights: bool, tune_blocks: bool
) -> Iterator[tuple[str, list[Any]]]:
    """Yield each hyperparameter's name, and the values to try in order."""
    sizes = sample.targets.count_classes(weighted=True)
    if tune_class_weights and sizes.max() > _MIN_IMBALANCE_RATIO * sizes.min():
        yield "class_weight_exponent", [1 - initial.class_weight_exponent]
    if initial.log_ratio_exponent:
        yield "log_ratio_exponent", list(_LOG_RATIO_EXPONENTS)
    yield "C", [initial.C * 4, initial.C / 4]
    if tune_blocks:
        names = tuple(sample.features.column_slices)
        subsets = dict.fromkeys([names, names[:-1], names[:1], names[-1:]])
        yield "block_names", [item for item in subsets if item and item != initial.block_names]


def _prepare_fold(
    training: TrainingSet,
    split: Fold,
    fit_weights: WeightFitter,
    max_iterations: int,
) -> InnerFold[Hyperparameters]:
    """Fit the vocabulary, the idf and the log ratios on the training rows of `split`."""
    train, test = training[split[0]], training[split[1]]
    trainer = Trainer(train, fit_weights(train))
    test_features, encoder = trainer.transform(test.features), trainer.column_encoder

    @cache
    def join_test_blocks(block_names: tuple[str, ...]) -> Any:
        X = test_features.select_blocks(block_names).to_csr()
        return X if encoder is None else encoder.append_features(X, test.columns or {})

    def predict_scores(params: Hyperparameters) -> Any:
        _, classifier = trainer.fit(params, max_iterations)
        return classifier.predict_with_scores(join_test_blocks(params.block_names)).scores

    return InnerFold(train.targets, test.targets, predict_scores)
