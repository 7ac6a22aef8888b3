from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from mining.cli import evaluate
from mining.errors import MiningError
from recommendations.host.texts import catalogue_of
from recommendations.runs.options import mining_options
from recommendations.runs.reading import read_orders


class Command(BaseCommand):
    help = "Measure how well the rules predict the shop's newest orders, beside bestsellers. Writes nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        evaluate.add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            catalogue = catalogue_of()
            baskets = replace(read_orders().with_unsold(catalogue.names).baskets, names=catalogue.names)
            evaluate.run(baskets, Namespace(**options), mining_options(), self.stdout, catalogue.categories)
        except MiningError as error:
            raise CommandError(error) from error
