"""Weka's classifiers as scikit-learn estimators. Only this package calls Java."""

lazy from wekafs.weka.estimators import J48, SMO, AdaBoostM1, Bagging, NaiveBayes
lazy from wekafs.weka.explorer import open_explorer
lazy from wekafs.weka.instances import from_instances, to_instances
lazy from wekafs.weka.jvm import start_jvm
lazy from wekafs.weka.jvm.exceptions import JavaError
lazy from wekafs.weka.stock import WekaClassifier

__all__ = [
    "J48",
    "SMO",
    "AdaBoostM1",
    "Bagging",
    "JavaError",
    "NaiveBayes",
    "WekaClassifier",
    "from_instances",
    "open_explorer",
    "start_jvm",
    "to_instances",
]
