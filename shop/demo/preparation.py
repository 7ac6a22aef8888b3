"""What happens before the demo serves. Every step is safe to repeat."""

from pathlib import Path

from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection

from shop.catalogue import available
from shop.models import Product
from shop.synthetic import history

ADMIN = "admin"


def prepare(orders: Path | None, import_options: list[str]) -> None:
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise CommandError(f"Cannot reach the database: {error}") from error
    call_command("migrate", verbosity=0)
    load_orders(orders, import_options)
    print("Mining. The first run on a machine also compiles the miner, which can take a minute.", flush=True)
    call_command("mine_rules")


def load_orders(orders: Path | None, import_options: list[str]) -> None:
    if orders and history.is_loaded():
        raise CommandError(
            f"The database holds synthetic orders, which must not be mixed with those in {orders}. "
            "Point DATABASE_URL at an empty database, or unset it."
        )
    if orders:
        call_command("import_orders", str(orders), *import_options)
    elif not Product.objects.exists():
        call_command("generate_orders")


def create_admin(password: str) -> bool:
    """Whether `password` is the admin's; an account that exists is left as it is."""
    admin = User.objects.filter(username=ADMIN).first() or User.objects.create_superuser(ADMIN, "", password)
    return admin.check_password(password)


def example_product() -> int:
    product = available().filter(name="Nappies").first() or available().first()
    return product.pk if product else 1
