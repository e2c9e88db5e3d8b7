"""Metrics, bag replay and reports."""
