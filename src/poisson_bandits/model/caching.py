"""``cached_property`` as Python 3.12 has it.

That of 3.11 holds one lock for all instances. Threads that work on different problems then wait
for one another, and the locks are a tenth of the time of a small plan.
"""

import functools
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            value = instance.__dict__[self.attrname] = self.func(instance)
            return value
