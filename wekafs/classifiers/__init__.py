"""Classifiers that need no Java, and fitted classifiers represented as arrays."""

lazy from wekafs.classifiers.bayes import GaussianNaiveBayesModel
lazy from wekafs.classifiers.fitted import ArrayClassifier, Decision, FittedClassifier
lazy from wekafs.classifiers.forest import Forest
lazy from wekafs.classifiers.linear import Linear
lazy from wekafs.classifiers.linear_model import LinearModel, SoftmaxLinearModel
lazy from wekafs.classifiers.neighbours import NearestNeighbours
lazy from wekafs.classifiers.pairwise import OneVsOneLinearModel
lazy from wekafs.classifiers.softmax import (
    LogisticClassifier,
    NaiveBayesComplement,
    NaiveBayesMultinomial,
)
lazy from wekafs.classifiers.trees import BaggedTrees, BoostedTrees, Tree

__all__ = [
    "ArrayClassifier",
    "BaggedTrees",
    "BoostedTrees",
    "Decision",
    "FittedClassifier",
    "Forest",
    "GaussianNaiveBayesModel",
    "Linear",
    "LinearModel",
    "LogisticClassifier",
    "NaiveBayesComplement",
    "NaiveBayesMultinomial",
    "NearestNeighbours",
    "OneVsOneLinearModel",
    "SoftmaxLinearModel",
    "Tree",
]
