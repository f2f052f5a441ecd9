def total_up_to(n):
    """The sum of 1, 2, ..., n."""
    return sum(range(n))
