"""Whole jobs, step by step: a scan, the worker, the daily run, exclude and purge."""
