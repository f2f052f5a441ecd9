import sys

sys.path.insert(0, '.')
from series import total_up_to

assert [total_up_to(n) for n in (0, 1, 4, 100)] == [0, 1, 10, 5050]
