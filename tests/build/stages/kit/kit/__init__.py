from . import built
from ._C import value

__all__ = ["built", "value"]
