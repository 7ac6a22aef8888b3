import pytest
from django.contrib.auth.models import Permission, User
from django.test import Client

from tests.recommendations.admin.pages import Merchant


@pytest.fixture
def merchant(admin_client):
    """A superuser in the admin: `merchant.get("rule/", q="tea")`."""
    return Merchant(admin_client)


@pytest.fixture
def staff(db):
    """A member of staff with just these permissions: `staff("view_rule")`."""

    def hire(*codenames):
        user = User.objects.create_user(f"staff{User.objects.count()}", is_staff=True)
        user.user_permissions.set([Permission.objects.get(codename=name) for name in codenames])
        client = Client()
        client.force_login(user)
        return Merchant(client)

    return hire


@pytest.fixture
def tea(tea_shop):
    return tea_shop["tea"]
