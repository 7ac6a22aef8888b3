"""The Django half of `benchmarks.interfaces`: Python calls, tags, the API, the shop and the admin."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Count, F, Q
from django.template import Context, Template
from django.test import Client

from recommendations import decisions, mail
from recommendations.experiments import lifecycle
from recommendations.models import Decision, Experiment
from recommendations.models.decision_kinds import Kind
from recommendations.suggestions import (
    bundle,
    buy_again,
    for_you,
    new_arrivals,
    shelves,
    similar,
    suggest,
    suggest_many,
    trending,
)
from recommendations.tracking import record_purchase, token
from shop.models import Country, Order, Product

BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
API, ADMIN, SITE = "/api/recommendations", "/admin/recommendations", "http://localhost"

BOOSTS = 10_000

Calls = Iterator[tuple[str, Callable[[], Any]]]


def add_details() -> None:
    """What an order file does not hold: the country of each order, and what each product costs the shop."""
    countries = Country.objects.bulk_create(Country(code=code, name=code) for code in ("GB", "DE", "FR"))
    for place, country in enumerate(countries):
        Order.objects.alias(place=F("pk") % len(countries)).filter(place=place).update(country=country)
    Product.objects.update(cost=F("price") * (F("pk") % 7 + 2) * Decimal("0.1"))


def calls() -> Calls:
    """Each is timed before the next is made, so later ones may change the shop."""
    sellers = list(Product.objects.annotate(sold=Count("lines")).order_by("-sold")[:20])
    sellers.sort(key=lambda product: not bundle(product).suggested)  # the first has a full page
    customers = list(User.objects.annotate(placed=Count("orders")).order_by("-placed")[:100])
    customer, best = customers[0], sellers[0]
    customer.is_staff = customer.is_superuser = True
    customer.save()
    client = browser()
    client.force_login(customer)
    for product in sellers:
        client.post("/cart/add/", {"product": product.pk})
    yield from python(sellers, customers)
    yield from tags(sellers, customer)
    for name, address in addresses(sellers, customer).items():
        yield name, partial(get, client, address)
    yield from tracking(best, client)
    yield from steering(sellers, client)


def browser() -> Client:
    return Client(SERVER_NAME="localhost", headers={"User-Agent": BROWSER})


def get(client: Client, address: str, status: int = 200) -> Any:
    if (response := client.get(address)).status_code != status:
        raise RuntimeError(f"{address} answered {response.status_code}.")
    return response


def python(sellers: list[Product], customers: list[User]) -> Calls:
    best, customer = sellers[0], customers[0]
    unsold = Product.objects.create(sku="new", name="New product", category=best.category)
    if not (for_you(customer) and trending() and new_arrivals() and similar(best)):
        raise RuntimeError("A list is empty, so its rows would time nothing.")
    yield from {
        "`suggest`": partial(suggest, best),
        "`suggest`, a new product": partial(suggest, unsold),
        "`suggest`, `exclude`": partial(suggest, best, exclude=sellers),
        "`suggest`, `where` leaves 1%": partial(suggest, best, where=Q(price__gte=100)),
        "`suggest`, `per_category`": partial(suggest, best, per_category=1),
        "`suggest`, `other_categories`": partial(suggest, best, other_categories=True),
        "`suggest`, the customer with most orders": partial(suggest, best, customer=customer),
        "`suggest`, the hundredth customer by orders": partial(suggest, best, customer=customers[-1]),
        "`suggest`, only inferred": partial(suggest, best, sources=["inferred"]),
        "`suggest`, in a channel": partial(suggest, best, channel="DE"),
        "`suggest`, ten viewed products": partial(suggest, best, viewed=sellers[10:]),
        "`trending`": trending,
        "`new_arrivals`": new_arrivals,
        "`similar`": partial(similar, best),
        "`similar`, a new product": partial(similar, unsold),
        "`shelves`, a product page": partial(shelves, "product", best),
        "`shelves`, a cart of three": partial(shelves, "cart", sellers[:3]),
        "`shelves`, a guest's home page": partial(shelves, "home"),
        "`shelves`, a customer's home page": partial(shelves, "home", customer=customer, viewed=sellers[:10]),
        "`for_you`, ten viewed products": partial(for_you, None, viewed=sellers[:10]),
        "`bundle`": partial(bundle, best),
        "`for_you`": partial(for_you, customer),
        "`buy_again`": partial(buy_again, customer),
        "`suggest_many`, 100 customers": partial(suggest_many, [[]] * len(customers), customers=customers),
        "`mail.render`": partial(mail.render, suggest(best, 4), SITE),
    }.items()


def tags(sellers: list[Product], customer: User) -> Calls:
    values = {"it": sellers[0], "user": customer, "viewed": sellers[10:]}
    for tag in (
        "also_bought it",
        "also_bought it customer=user",
        "bought_together it",
        "get_also_bought it as found",
        "similar it",
        'shelves "product" it',
        'shelves "home" customer=user',
        "bestsellers",
        "trending",
        "new_arrivals",
        "recently_viewed viewed",
        "for_you user",
        "buy_again user",
        "also_bought_later it",
    ):
        template = Template(f"{{% load recommendations %}}{{% {tag} %}}")
        yield f"`{{% {tag} %}}`", lambda t=template: t.render(Context(dict(values)))


def addresses(sellers: list[Product], customer: User) -> dict[str, str]:
    keys, best = "&".join(f"product={each.pk}" for each in sellers), sellers[0]
    viewed = "&".join(f"viewed={each.pk}" for each in sellers[10:])
    return {
        "API: product": f"{API}/?product={best.pk}",
        "API: product, personal": f"{API}/?product={best.pk}&personal=true",
        "API: product, price limit": f"{API}/?product={best.pk}&max_price=10",
        "API: cart of 20": f"{API}/?{keys}",
        "API: batch of 20": f"{API}/batch/?{keys}",
        "API: similar": f"{API}/similar/?product={best.pk}",
        "API: a product page's shelves": f"{API}/shelves/?page=product&product={best.pk}",
        "API: product, in a channel": f"{API}/?product={best.pk}&channel=DE",
        "API: trending": f"{API}/shelves/?shelf=trending",
        "API: new arrivals": f"{API}/shelves/?shelf=new_arrivals",
        "API: home page, personal, ten viewed": f"{API}/shelves/?page=home&personal=true&{viewed}",
        "API: a page's fragment, ten viewed": f"{API}/fragment/?page=product&product={best.pk}&{viewed}",
        "API: bundle": f"{API}/bundle/?product={best.pk}",
        "API: a category's bestsellers": f"{API}/?category={best.category}",
        "API: fragment of two shelves": f"{API}/fragment/?product={best.pk}&shelf=also_bought&shelf=for_you",
        "staff API: Preview": f"/api/preview/?page=product&product={best.pk}",
        "staff API: Preview of home, in a channel": "/api/preview/?page=home&channel=DE",
        "staff API: rules": "/api/rules/",
        "staff API: a product's rules, sorted": f"/api/rules/?product={best.pk}&ordering=-lift",
        "staff API: runs": "/api/runs/",
        "shop: home": "/",
        "shop: catalogue": "/products/",
        "shop: search": "/products/?q=product+7",
        "shop: product": best.get_absolute_url(),
        "shop: cart of 20": "/cart/",
        "shop: checkout": "/checkout/",
        "shop: the customer's orders": "/orders/",
        "shop: API guide": "/api/",
        "admin: overview": f"{ADMIN}/miningrun/",
        "admin: rules": f"{ADMIN}/rule/",
        "admin: rules, searched and sorted": f"{ADMIN}/rule/?q=product+17&order=-lift",
        "admin: rules between words": f"{ADMIN}/rule/categories/",
        "admin: approval queue": f"{ADMIN}/rule/queue/",
        "admin: preview": f"{ADMIN}/rule/preview/?page=product&products={best.pk}",
        "admin: preview as a customer": f"{ADMIN}/rule/preview/?products={best.pk}&customer={customer.pk}",
        "admin: pictures": f"{ADMIN}/rule/pictures/?product={best.pk}",
        "admin: decisions": f"{ADMIN}/decision/",
        "admin: margin": f"{ADMIN}/boost/margin/",
        "floor: Django's own list of products": "/admin/shop/product/",
    }


def tracking(product: Product, client: Client) -> Calls:
    address, order = f"{API}/?product={product.pk}", Order.objects.latest("pk")
    lifecycle.start(Experiment(name="Benchmark", holdout="bestsellers"))
    visitor = browser()  # not `client`, who is staff and so takes no part
    yield "API: product, in an experiment", partial(get, visitor, address)
    yield "the same for a new visitor", lambda: get(browser(), address)

    def click() -> Any:
        events = {"clicks": [token(product, "rule", "product")]}
        if (response := visitor.post(f"{API}/events/", events, "application/json")).status_code != 204:
            raise RuntimeError(f"The click got {response.status_code}.")
        return response

    yield "API: a click", click
    link = mail.link(suggest(product)[0], SITE).removeprefix(SITE)
    yield "an e-mail's link", partial(get, client, link, 302)
    request = click().wsgi_request
    yield "`record_purchase`", partial(record_purchase, request, [(product, product.price)], order)
    yield "admin: sales", partial(get, client, f"{ADMIN}/dailytotal/")
    yield "admin: experiment", partial(get, client, f"{ADMIN}/experiment/")


def steering(sellers: list[Product], client: Client) -> Calls:
    """What each kind of decision adds to a list, and the staff's pages once there are many decisions."""
    best, keys = sellers[0], Product.objects.values_list("pk", flat=True)[:BOOSTS]
    lookup, unpinned = partial(suggest, best), (key for key in keys if key != best.pk)

    def undo() -> None:
        Decision.objects.all().delete()

    yield "`suggest`, with no decisions", lookup
    decisions.boost_category(sellers[3].category, 2)
    yield "`suggest`, with a category boosted", lookup
    undo()
    decisions.boost_new(2)
    yield "`suggest`, with new products boosted", lookup
    undo()
    decisions.record([Decision(kind=Kind.MARGIN, factor=0.5)])
    yield "`suggest`, with the margin control on", lookup
    undo()
    decisions.block_categories(best.category, sellers[1].category)
    decisions.hide_category(sellers[2].category)
    yield "`suggest`, with categories blocked and hidden", lookup
    undo()

    def pin_and_look_up() -> None:
        body = {"kind": "pin", "antecedent": [str(best.pk)], "consequent": str(next(unpinned))}
        if (response := client.post("/api/decisions/", body, "application/json")).status_code != 201:
            raise RuntimeError(f"The pin got {response.status_code}.")
        lookup()

    yield "staff API: a pin, and the first `suggest` after it", pin_and_look_up
    undo()
    decisions.record(Decision(kind=Kind.BOOST, consequent=str(key), factor=2 + key % 2) for key in keys)
    yield f"`suggest`, with up to {BOOSTS:,} products boosted", lookup
    yield "the same pin and `suggest`, with those boosts", pin_and_look_up
    for name, address in {
        "staff API: decisions": "/api/decisions/",
        "staff API: Preview": f"/api/preview/?product={best.pk}",
        "admin: decisions": f"{ADMIN}/decision/",
        "admin: preview": f"{ADMIN}/rule/preview/?products={best.pk}",
    }.items():
        yield f"{name}, with those boosts", partial(get, client, address)
