import sys

sys.path.insert(0, '.')
from calc import add, multiply

assert (add(2, 3), multiply(2, 3), multiply(-4, 0)) == (5, 6, 0)
