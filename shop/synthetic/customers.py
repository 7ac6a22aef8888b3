"""Seeded synthetic orders from guests and from customers who come back.

Three habits are planted in the customers: they buy their staples again when these run out, they buy
durable goods once, and after some of those they go on to buy the supplies in later orders.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from random import Random
from typing import NamedTuple

from shop.synthetic.baskets import Shelves

DAYS = 182
GUEST_SHARE = 0.4
ORDERS_A_CUSTOMER = 8  # on average; some come every week, and many only once or twice

# How many days each lasts.
STAPLES = {
    "Semi-skimmed milk": 6,
    "Oat drink": 6,
    "Bananas, 5 pack": 6,
    "Wholemeal loaf": 6,
    "Greek yoghurt": 10,
    "Free-range eggs": 12,
    "Cat food": 12,
    "Dog food": 18,
    "Ground coffee": 18,
    "Porridge oats": 25,
    "Breakfast tea": 25,
    "Toilet roll": 25,
    "Laundry liquid": 35,
    "Toothpaste": 40,
}


class Supply(NamedTuple):
    name: str
    days: int  # how long it lasts, and so does the one that comes in the box


SUPPLIES = {
    "Inkjet printer": Supply("Printer ink", 20),
    "Coffee machine": Supply("Coffee pods", 7),
    "Water filter jug": Supply("Filter cartridges", 25),
    "Kettle": Supply("Descaler", 45),
}
SUPPLIED_SHARE = 0.8  # the other owners get their supplies elsewhere
DURABLES = {*SUPPLIES, "Toaster", "Frying pan", "Torch", "Teddy bear", "Thermometer", "Umbrella"}

# The customer whom a visitor signs in as has all three habits.
SHOPPER = "shopper"
SHOPPER_STAPLES = ["Oat drink", "Dog food", "Ground coffee", "Porridge oats"]
SHOPPER_VISITS: dict[int, set[str]] = {day: set() for day in range(7, DAYS, 14)}
SHOPPER_VISITS |= {49: {"Toaster"}, 175: {"Inkjet printer"}}


class Visit(NamedTuple):
    day: float
    customer: str | None
    basket: list[str]
    country: str | None = None


@dataclass
class Customer:
    name: str
    lasts: dict[str, int]  # by staple
    due: dict[str, float] = field(default_factory=dict)
    owned: set[str] = field(default_factory=set)

    def shop(self, day: float, shelves: Shelves, random: Random, extras: set[str] | None = None) -> Visit:
        """`extras`, if given, are the only durable goods that the customer buys this time."""
        needs = {name for name in self.lasts if self.due.get(name, 0) <= day and random.random() < 0.85}
        unwanted = self.owned if extras is None else DURABLES - extras
        basket = shelves.basket(needs | (extras or set()), unwanted)
        for name in basket:
            if name in self.lasts:
                self.due[name] = day + self.lasts[name]
            if name in DURABLES:
                self.owned.add(name)
            if (supply := SUPPLIES.get(name)) and random.random() < SUPPLIED_SHARE:
                self.lasts[supply.name] = supply.days
                self.due[supply.name] = day + supply.days
        return Visit(day, self.name, basket)


def visits(count: int, random: Random) -> Iterator[Visit]:
    """`count` orders over `DAYS` days, oldest first."""
    shelves = Shelves(random)
    customers = [
        Customer(f"synthetic-{number + 1:04}", dict(random.sample([*STAPLES.items()], random.randint(1, 3))))
        for number in range(1 + int(count * (1 - GUEST_SHARE) / ORDERS_A_CUSTOMER))
    ]
    keenness = list(accumulate(random.gammavariate(1.5, 1) for _ in customers))
    shopper = Customer(SHOPPER, {name: STAPLES[name] for name in SHOPPER_STAPLES})
    planned = {count * day // DAYS: extras for day, extras in SHOPPER_VISITS.items()}
    for number in range(count):
        day = DAYS * (number + random.random()) / count
        if number in planned:
            yield shopper.shop(day, shelves, random, planned[number])
        elif random.random() < GUEST_SHARE:
            yield Visit(day, None, shelves.basket())
        else:
            yield random.choices(customers, cum_weights=keenness)[0].shop(day, shelves, random)
