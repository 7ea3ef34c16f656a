"""Targets, cross-validation folds, metrics and inner validation."""
