"""The lattice for every term: the full product of the projects' nodes, what is running, and time."""
