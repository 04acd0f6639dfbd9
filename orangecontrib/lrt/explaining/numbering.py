"""What a node's number tells: the root is 1, and k has the children 2k and 2k + 1."""


def lineage(number: int) -> list[int]:
    """A node's number, then those of the nodes above it."""
    return [number >> up for up in range(number.bit_length())]


def depth_of(number: int) -> int:
    return number.bit_length() - 1
