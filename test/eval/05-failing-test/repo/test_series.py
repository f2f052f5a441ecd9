import unittest

from series import total_up_to


class Series(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total_up_to(4), 10)
