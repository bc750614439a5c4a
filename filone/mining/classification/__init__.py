"""Classifiers, and the evaluation and prediction that they share."""
