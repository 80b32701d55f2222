"""Estimates of a prior, rates and pass chances from past studies. Numbers only."""
