"""The two games of the online appendix: a team that shares news, and a Doer with an Observer."""
