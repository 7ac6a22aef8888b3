from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from shop.models import Order, Product
from shop.synthetic import experiment, history, merchant


class Command(BaseCommand):
    help = "Fill an empty shop with synthetic products, customers, orders and decisions, and an experiment."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--orders", type=int, default=20_000, help="how many (default: %(default)s)")
        parser.add_argument("--seed", type=int, default=1, help="the same seed gives the same baskets")

    def handle(self, *args: Any, orders: int, seed: int, **options: Any) -> None:
        if min(orders, seed) < 0:
            raise CommandError("--orders and --seed cannot be negative.")
        if Product.objects.exists() or Order.objects.exists():
            raise CommandError("The shop is not empty, and synthetic orders are never mixed with others.")
        history.load(orders, seed)
        merchant.decide()
        experiment.load(seed)
        self.stdout.write(f"Generated {orders:,} synthetic orders of {Product.objects.count()} products.")
