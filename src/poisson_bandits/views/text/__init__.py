"""Results as sentences and tables.

A module that is named for a layer has a function ``describe``, which is the ``str`` of that
layer's results.
"""
