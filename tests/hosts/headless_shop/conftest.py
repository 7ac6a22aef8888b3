import pytest
from django.core import signing
from django.core.management import call_command
from django.test import Client

from tests.hosts.headless_shop.models import (
    Category,
    Channel,
    Order,
    OrderLine,
    Permission,
    Product,
    User,
    Variant,
)

PASSWORD = "correct horse"
BASKETS = [*[["tea", "honey"]] * 12, *[["tea", "lemon"]] * 8, *[["bread", "butter"]] * 20, *[["soap"]] * 20]


@pytest.fixture
def products(transactional_db):
    """By slug, with rules live. Honey is not on sale in Germany."""
    uk, germany = (Channel.objects.create(slug=slug) for slug in ("uk", "germany"))
    food, home = (Category.objects.create(slug=slug) for slug in ("food", "home"))
    products = {}
    for slug in ("tea", "honey", "lemon", "bread", "butter", "soap"):
        category = home if slug == "soap" else food
        products[slug] = Product.objects.create(slug=slug, name=slug.capitalize(), category=category)
        products[slug].channels.set([uk] if slug == "honey" else [uk, germany])
        Variant.objects.create(slug=slug, product=products[slug])
    for basket in BASKETS:
        order = Order.objects.create(channel=uk)
        OrderLine.objects.bulk_create(
            OrderLine(order=order, variant=variant) for variant in Variant.objects.filter(slug__in=basket)
        )
    call_command("mine_rules", verbosity=0)
    return products


@pytest.fixture
def users(transactional_db):
    """By role. Each signs in as ROLE@example.com."""
    users = {}
    for role, codenames in {
        "merchant": ["manage_products"],
        "analyst": ["read_reports"],
        "customer": [],
    }.items():
        user = users[role] = User(email=f"{role}@example.com")
        user.set_password(PASSWORD)
        user.save()
        user.permissions.set(Permission.objects.create(codename=codename) for codename in codenames)
    return users


@pytest.fixture
def api(users):
    """A client that sends a user's token: `api("merchant").get(...)`."""
    return lambda role: Client(headers={"Authorization": f"Bearer {signing.dumps(users[role].email)}"})
