"""Closed forms, each written once for Python, kernels and bulk use."""
