from recommendations import backoffice
from tests.hosts.headless_shop.settings import *  # noqa: F403

backoffice.configure(globals())
AUTHENTICATION_BACKENDS = ["recommendations.backoffice.auth.PasswordBackend"]
