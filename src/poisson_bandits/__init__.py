"""Experimentation when what you investigate need not be what you run.

The public names are listed in ``__init__.pyi``. Each loads on first use, so that importing the
package, and the command's ``--help``, cost nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
