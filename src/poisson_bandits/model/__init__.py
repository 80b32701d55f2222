"""Projects and problems, their validation, and the arrays that kernels see."""
