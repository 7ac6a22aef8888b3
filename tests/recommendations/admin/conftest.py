import pytest
from django.contrib.auth.models import Permission, User
from django.test import Client

from tests.recommendations.admin.pages import Desk


@pytest.fixture
def desk(admin_client):
    """A superuser at the desk: `desk.get("rule/", q="tea")`."""
    return Desk(admin_client)


@pytest.fixture
def staff(db):
    """A member of staff with just these permissions: `staff("view_rule")`."""

    def hire(*codenames):
        user = User.objects.create_user(f"staff{User.objects.count()}", is_staff=True)
        user.user_permissions.set([Permission.objects.get(codename=name) for name in codenames])
        client = Client()
        client.force_login(user)
        return Desk(client)

    return hire
