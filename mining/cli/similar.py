"""`alsobought similar`."""

from argparse import ArgumentParser, Namespace

from mining.cli import output
from mining.cli.orders import Orders
from mining.display import label
from mining.errors import InputError
from mining.ranking.recommender import Recommender
from mining.validation import whole_number

FIELDS = ("item", "price", "score")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("item", metavar="ITEM", help="a SKU or a name")
    parser.add_argument("--limit", type=int, default=10, metavar="N", help="default: 10")
    output.add_format(parser)
    parser.set_defaults(run=run)


def run(orders: Orders, options: Namespace) -> None:
    (item,), limit = orders.find([options.item], "ITEM"), whole_number("--limit", options.limit)
    if not (orders.catalogue["names"] or orders.catalogue["categories"]):
        raise InputError("Alternatives need names or categories. Give --name-column or --category-column.")
    baskets, prices = orders.goods(), orders.catalogue["prices"]
    # Tuning fits the weights of suggestions, which alternatives do not use.
    found = Recommender.fit(baskets, **orders.catalogue, tune=False).similar(item, limit)
    output.say(f"Alternatives to {label(item, baskets.names)}, among the products that the file sold:")
    rows = ([each.item, prices.get(each.item), each.score] for each in found)
    output.write(options.format, output.Listing(FIELDS, rows, ("item",), baskets.names))
    if not found:
        output.say("No other product is alike enough.")
