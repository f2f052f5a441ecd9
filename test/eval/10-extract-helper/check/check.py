import sys

sys.path.insert(0, '.')
import unittest

import accounts

assert accounts.sign_up(' A@B ') == ('created', 'a@b')
assert accounts.clean_email(' A@B ') == 'a@b'
unittest.TestCase().assertRaises(ValueError, accounts.invite, 'nobody')
accounts.clean_email = lambda email: 'cleaned'
assert (accounts.sign_up('x')[1], accounts.invite('x')[1]) == ('cleaned', 'cleaned')
