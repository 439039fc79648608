"""Predictions and summaries in each output format."""
