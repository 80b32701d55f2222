"""The explorer in the browser: a thin view on the public API."""
