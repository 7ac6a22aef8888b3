"""Files that were not saved as Unicode."""

import pytest

from tests.mining.files.samples import contents, values


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["Żurek", "Bułka", "Masło", "Śledź"]),
        ("cp1252", ["Käse", "Brötchen", "Würstchen"]),
        ("cp1252", ["Pâté", "Crème fraîche", "Café moulu"]),
        ("cp1251", ["Чайник"]),
        ("cp1253", ["Σούπα", "Ψωμί", "Γάλα"]),
        ("cp1254", ["Çorba", "Yoğurt", "Şeker", "Fıstık"]),
        ("cp1255", ["מרק עוף", "לחם מלא", "חלב סויה", "עוגת שוקולד"]),
        ("cp1256", ["شاي", "خبز", "حليب"]),
        ("cp874", ["ชาเขียว", "ขนมปัง", "นมสด"]),
        ("cp932", ["緑茶", "おにぎり", "みそ汁", "①弁当"]),
        ("cp949", ["녹차", "우유", "김치"]),
        ("cp950", ["綠茶", "麵包", "牛奶", "雞蛋"]),
        ("gbk", ["绿茶饮料", "全麦面包", "纯牛奶", "新鲜鸡蛋", "东北大米"]),
    ],
)
def test_code_pages(saved, encoding, names):
    text = "order,item\n" + "".join(f"1,{name}\n" for name in names)
    assert contents(saved(text.encode(encoding))) == [set(names)]


def test_prices_in_pounds_saved_by_windows(saved):
    names = ["Green tea", "Mug", "Kettle"]
    rows = [
        f"{1000 + n // 2},2026-03-{1 + n // 2 % 28:02},{names[n % 3]},1,£{n % 19}.50\n" for n in range(300)
    ]
    path = saved(("order_id,date,product,quantity,price\n" + "".join(rows)).encode("cp1252"))
    assert values(path, "price") == [n % 19 + 0.5 for n in range(300)]
