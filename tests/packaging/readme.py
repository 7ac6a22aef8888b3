"""What a new user does with the README, and what they must see."""

import json

from tests.hosts import manual

# Tea gets key 1, honey 2 and bread 3.
BASKETS = [*[["tea", "honey"]] * 6, *[["tea"]] * 2, *[["bread"]] * 8]


def follow_the_readme(project):
    (project.folder / "orders.csv").write_text("".join(",".join(basket) + "\n" for basket in BASKETS))
    commands = manual.commands("README.md", "Try it without a shop")
    command, report = [line for line in commands if line.startswith("alsobought ")]
    assert "honey" in project.run(command)
    rules = json.loads(project.run(command, "--format=json"))
    assert {
        (*rule["antecedent"], *rule["consequent"], rule["confidence"], rule["lift"]) for rule in rules
    } == {
        ("tea", "honey", 0.75, 2),
        ("honey", "tea", 1, 2),
    }

    project.run(report)
    assert "honey" in next(project.folder.glob("*.html")).read_text()

    project.start_example_shop()
    project.place_orders(BASKETS)
    project.place_orders([["tea", "bread"]] * 20, status="unpaid")
    project.follow("README.md", "Add it to your shop")
    project.follow("README.md", "Make it personal")
    project.follow("docs/api.md", "Mount the API")
    assert "no issues" in project.run("python manage.py check")
    project.run("python manage.py makemigrations --check")
    with project.serving() as get:
        best = get("/api/recommendations/?product=1")["results"][0]
        assert best["product"] == {"id": 2, "name": "honey", "url": "/products/2/"}
        assert (best["source"], best["confidence"], best["lift"]) == ("rule", 0.75, 2)
        page = get("/products/1/")
        assert page.index("Customers also bought") < page.index('href="/products/2/">honey</a>')
        assert "IntersectionObserver" in get("/static/recommendations/track.js")
