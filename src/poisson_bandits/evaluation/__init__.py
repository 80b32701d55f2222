"""The value of a policy, by quadrature or by simulation."""
