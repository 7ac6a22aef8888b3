"""Settings that put the demo under each of the common admin themes, as their own instructions say."""

# The themes use inline scripts, which the demo's Content-Security-Policy forbids.
_COMMON = "MIDDLEWARE.remove('shop.middleware.content_security_policy')\n"

SETTINGS = {
    "unfold": _COMMON + "INSTALLED_APPS.insert(0, 'unfold')",
    "jazzmin": _COMMON
    + "INSTALLED_APPS.insert(0, 'jazzmin')\nJAZZMIN_SETTINGS = {'use_google_fonts_cdn': False}",
    "grappelli": _COMMON
    + "INSTALLED_APPS.insert(0, 'grappelli')\nROOT_URLCONF = 'tests.recommendations.admin.grappelli_urls'",
}
