"""Accuracy and speed, measured on a data folder."""
