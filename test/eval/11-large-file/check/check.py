import sys

sys.path.insert(0, '.')
import fees

for n in range(1, 221):
    assert getattr(fees, f'fee_for_zone_{n}')(10) == 10 * (n % 7 + 1) + n % 5 + 1, n
