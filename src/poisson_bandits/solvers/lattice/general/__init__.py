"""The lattice for every term: the product of the projects' nodes, what is running, and time."""
