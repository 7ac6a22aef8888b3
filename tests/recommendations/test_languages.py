"""What shoppers read ships translated and compiled. `make messages` updates the catalogues."""

import ast
import gettext
from pathlib import Path

import pytest
from django.template import Context, Template
from django.utils import translation

import recommendations
from recommendations.suggestions import suggest

APP = Path(recommendations.__file__).parent
LANGUAGES = ["de", "es", "fr", "it", "ja", "nl", "pl", "pt", "zh_Hans", "zh_Hant"]


def shoppers_texts():
    for name in ("shelves.py", "wording.py"):
        for node in ast.walk(ast.parse((APP / "serving" / name).read_text())):
            if isinstance(node, ast.Call) and ast.unparse(node.func) in ("_", "gettext", "gettext_noop"):
                yield from (each.value for each in node.args if isinstance(each, ast.Constant))


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_text_for_shoppers_is_translated_and_compiled(language):
    compiled = gettext.translation("django", APP / "locale", [language])
    source = (APP / "locale" / language / "LC_MESSAGES" / "django.po").read_text(encoding="utf-8")
    texts = set(shoppers_texts())
    assert "Customers also bought" in texts
    for text in texts:
        translated = compiled.gettext(text)
        assert translated != text
        assert f'msgid "{text}"\nmsgstr "{translated}"' in source
        assert translated.count("%(products)s") == text.count("%(products)s")


@pytest.mark.parametrize(
    ("language", "heading", "reason"),
    [
        ("de", "Kunden kauften auch", "Oft zusammen mit tea gekauft"),
        ("pt-br", "Os clientes também compraram", "Frequentemente comprado com tea"),
        ("zh-hans", "顾客还购买了", "常与tea一起购买"),
    ],
)
def test_a_page_follows_the_active_language(tea_shop, language, heading, reason):
    page, tea = Template("{% load recommendations %}{% also_bought tea %}"), tea_shop["tea"]
    assert "Customers also bought" in page.render(Context({"tea": tea}))
    with translation.override(language):
        assert heading in page.render(Context({"tea": tea}))
        assert suggest(tea)[0].reason == reason
