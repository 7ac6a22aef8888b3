"""What products' texts say about them: their words, and which products are alike.

Only `neighbours` and `updating` use numba. A web process may import every other module.
"""

from mining.text.likeness import Likeness
from mining.text.tokens import words

__all__ = ["Likeness", "words"]
