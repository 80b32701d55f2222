"""Projects and problems, their validation, and the terms that they use."""
