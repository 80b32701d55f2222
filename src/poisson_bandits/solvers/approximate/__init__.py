"""The method ``approximate``, for more projects than the lattice can hold."""
