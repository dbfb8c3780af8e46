import unittest

from shop import total


class Totals(unittest.TestCase):
    def test_adds_up_every_item(self):
        self.assertEqual(total(["Brass lamp", "Paper lamp", "Paper lamp"]), "$74.00")
