"""How the synthetic orders differ from place to place and over time: countries, and a wave of colds."""

from collections.abc import Iterable, Iterator
from random import Random
from typing import NamedTuple

from shop.synthetic.customers import DAYS, SHOPPER, Visit


class Market(NamedTuple):
    name: str
    share: float  # of the buyers
    favourites: list[str]
    not_sold: list[str]


MARKETS = {
    "GB": Market("United Kingdom", 0.7, [], []),
    "DE": Market("Germany", 0.15, ["Pretzels", "Sparkling water", "Pork sausages"], ["Paracetamol"]),
    "FR": Market("France", 0.15, ["Baguette", "Brie", "Butter croissants"], ["Paracetamol"]),
}
FAVOURITE_CHANCE = 0.45  # that an order has one of its country's favourites

COLD_REMEDIES = ["Throat lozenges", "Soft tissues", "Vitamin C", "Chicken soup", "Runny honey", "Green tea"]
COLD_DAYS = 12  # at the end of the history
COLD_CHANCE = 0.2  # that an order in those days has one of the remedies


def with_local_demand(visits: Iterable[Visit], random: Random) -> Iterator[Visit]:
    """Give each visit a country, and add to its basket what is in demand there and then."""
    codes, shares = list(MARKETS), [market.share for market in MARKETS.values()]
    homes = {SHOPPER: codes[0]}
    for visit in visits:
        [code] = random.choices(codes, shares)
        if visit.customer:
            code = homes.setdefault(visit.customer, code)
        market = MARKETS[code]
        basket = set(visit.basket).difference(market.not_sold)
        if market.favourites and (not basket or random.random() < FAVOURITE_CHANCE):
            basket.add(random.choice(market.favourites))
        if visit.day > DAYS - COLD_DAYS and random.random() < COLD_CHANCE:
            basket.add(random.choice(COLD_REMEDIES))
        yield visit._replace(basket=sorted(basket), country=code)
