"""A port of java.util.Random, so that a seed gives the same shuffle as in Weka."""

_MULTIPLIER = 0x5DEECE66D
_INCREMENT = 11
_MASK = (1 << 48) - 1


class JavaRandom:
    """The 48-bit linear congruential generator of the Java specification."""

    def __init__(self, seed: int) -> None:
        self._state = (int(seed) ^ _MULTIPLIER) & _MASK

    def next_int(self, bound: int) -> int:
        """Draw an integer in [0, `bound`), as ``nextInt(bound)`` does."""
        while True:
            self._state = (self._state * _MULTIPLIER + _INCREMENT) & _MASK
            bits = self._state >> 17
            if bound & (bound - 1) == 0:
                return (bound * bits) >> 31
            # Reject a draw from the last, partial multiple of `bound`, to avoid modulo bias.
            if bits - bits % bound + bound <= 1 << 31:
                return bits % bound

    def permute_items(self, items: list[int]) -> list[int]:
        """Return a copy of `items`, shuffled as by Weka's ``Instances.randomize``."""
        items = list(items)
        for i in range(len(items) - 1, 0, -1):
            j = self.next_int(i + 1)
            items[i], items[j] = items[j], items[i]
        return items
