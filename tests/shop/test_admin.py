from decimal import Decimal
from html.parser import HTMLParser

import pytest
from django.contrib.auth.models import User

from shop.cart import Line
from shop.checkout import place_order
from shop.models import Order, OrderLine, Product

pytestmark = pytest.mark.usefixtures("db")


class Fields(HTMLParser):
    """What a browser would send from a page's inputs and lists."""

    def __init__(self, response):
        super().__init__()
        self.values = {}
        self.feed(response.text)

    def handle_starttag(self, tag, attributes):
        has = dict(attributes)
        if tag == "select":
            self.list = has["name"]
        elif tag == "option" and "selected" in has:
            self.values[self.list] = has["value"]
        elif tag == "input" and "name" in has and has["type"] != "submit":
            if has["type"] != "checkbox":
                self.values[has["name"]] = has.get("value", "")
            elif "checked" in has:
                self.values[has["name"]] = "on"


@pytest.fixture
def tea():
    return Product.objects.create(sku="tea", name="Tea", stock=10)


@pytest.fixture(params=["list", "form"])
def save(request, admin_client, tea):
    """Open the tea's page now; the function saves it later, with some fields edited."""
    address, prefix = {
        "list": ("/admin/shop/product/", "form-0-"),
        "form": (f"/admin/shop/product/{tea.pk}/change/", ""),
    }[request.param]
    shown = Fields(admin_client.get(address)).values

    def send(**edits):
        data = shown | {prefix + name: value for name, value in edits.items()} | {"_save": ""}
        response = admin_client.post(address, data, follow=True)
        shown.update(Fields(response).values if "errorlist" in response.text else {})
        tea.refresh_from_db()
        return response

    return send


@pytest.mark.parametrize("edits", [{}, {"price": "2.50"}])
def test_saving_puts_back_no_stock_that_has_sold(save, tea, edits):
    place_order("A", [Line(tea, 3)])
    save(**edits)
    assert (tea.stock, tea.price) == (7, Decimal(edits.get("price", 1)))


@pytest.mark.parametrize(("typed", "stock"), [(50, 47), (2, 0), (0, 0)])
def test_sales_come_off_a_new_figure_too(save, tea, typed, stock):
    place_order("A", [Line(tea, 3)])
    assert f"3 of Tea sold while the page was open, so its stock is now {stock}" in save(stock=typed).text
    assert tea.stock == stock


def test_a_new_figure_stands_if_nothing_has_sold(save, tea):
    save(stock=50)
    assert tea.stock == 50


def test_a_form_that_came_back_with_an_error_puts_back_nothing_either(save, tea):
    place_order("A", [Line(tea, 3)])
    assert "errorlist" in save(price="-1").text
    save(price="2")
    assert (tea.stock, tea.price) == (7, 2)


def test_saving_undoes_no_colleagues_change(save, tea):
    Product.objects.update(price=4, active=False, name="Green tea")
    save(stock=20)
    assert (tea.stock, tea.price, tea.active, tea.name) == (20, 4, False, "Green tea")


def test_saving_an_order_does_not_undo_its_refund(admin_client, tea):
    order, _ = place_order("A", [Line(tea, 1)])
    address = f"/admin/shop/order/{order.pk}/change/"
    shown = Fields(admin_client.get(address)).values
    Order.objects.update(status="refunded")
    assert admin_client.post(address, shown | {"reference": "B"}).status_code == 302
    assert Order.objects.values_list("reference", "status", "placed_at").get() == (
        "B",
        "refunded",
        order.placed_at,
    )


def test_a_product_can_be_added(admin_client):
    shown = Fields(admin_client.get("/admin/shop/product/add/")).values
    admin_client.post("/admin/shop/product/add/", shown | {"sku": "jam", "name": "Jam"})
    assert Product.objects.values_list("name", "stock", "active").get() == ("Jam", 1000, True)


def test_the_longest_list_can_be_saved(admin_client):
    Product.objects.bulk_create(Product(sku=str(n), name=f"{n:03}") for n in range(150))
    shown = Fields(admin_client.get("/admin/shop/product/?all=")).values
    admin_client.post("/admin/shop/product/?all=", shown | {"form-0-stock": 5, "_save": ""})
    assert Product.objects.get(stock=5).name == "000"


@pytest.mark.parametrize(
    ("model", "address"),
    [(Order, "shop/order/"), (Product, "shop/product/"), (User, "auth/user/?is_staff__exact=0")],
)
def test_over_a_thousand_rows_can_be_deleted(admin_client, django_assert_max_num_queries, model, address):
    names = [str(number) for number in range(1200)]
    users = User.objects.bulk_create(User(username=name) for name in names)
    products = Product.objects.bulk_create(Product(sku=name, name=name) for name in names)
    orders = Order.objects.bulk_create(Order(customer=user) for user in users)
    OrderLine.objects.bulk_create(map(lambda o, p: OrderLine(order=o, product=p), orders, products))
    ticked = {"Order": orders, "Product": products, "User": users}[model.__name__][0].pk
    choice = {"action": "delete_selected", "select_across": 1, "index": 0, "_selected_action": ticked}
    with django_assert_max_num_queries(40):
        question = admin_client.post(f"/admin/{address}", choice)
    answer = admin_client.post(f"/admin/{address}", Fields(question).values, follow=True)
    assert "Successfully deleted 1200" in answer.text
    assert model.objects.count() == (model is User)  # the admin stays
    assert OrderLine.objects.count() == (0 if model is Order else 1200)
