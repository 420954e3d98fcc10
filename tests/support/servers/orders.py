"""The sample feed's files, as a partner puts them on a site."""

import random

from tests.support.home import IZMIR, orders

MB = 2**20


def send(site, name=IZMIR, amounts=("10.00", "5.00"), modified=None, **more):
    site.put(name, content := orders(amounts, **more).encode(), modified)
    return content


def large(amount, seed=1):
    """2,000 orders in 4 MB."""
    return orders([amount] * 2000, customer=random.Random(seed).randbytes(1000).hex()).encode()


def folders(site):
    """The top directory of each file on the server; "" for one in the inbox."""
    return [path.partition("/")[0] if "/" in path else "" for path in site.files()]
