"""Concept mapping and the person models."""
