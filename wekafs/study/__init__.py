"""Experiments: planning trials, running their folds, and scoring the predictions."""
