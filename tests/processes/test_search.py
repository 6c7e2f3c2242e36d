from playwright.sync_api import expect

from tests.processes.conftest import shown_candidate


def test_a_whole_search_in_the_browser(product, page, browser):
    product.run(
        "simulate_tile", product.home / "imports" / "mock", "--survey", "kids", "--size", 700, "--lenses", 6
    )
    with product.serving() as site:
        page.goto(site.link)
        page.get_by_role("link", name="New campaign").click()
        page.get_by_label("Name").fill("mock")
        page.get_by_role("button", name="Create").click()
        page.get_by_label("folder on the server").fill("mock")
        page.get_by_label("Selection").select_option("bright-galaxy")
        page.get_by_role("button", name="Continue").click()
        expect(page.get_by_text("Tiles recognised: 1")).to_be_visible()
        page.get_by_role("button", name="Start the import").click()
        expect(page.locator(".job .done")).to_be_visible()

        page.get_by_role("link", name="Settings").click()
        page.wait_for_url("**/candidates/")  # until it has loaded, htmx does not hear the typing
        page.get_by_label("top N").fill("3")
        expect(page.locator("#cost-votes")).to_have_text("21")
        page.get_by_role("button", name="Save").click()
        page.get_by_role("link", name="Rule").click()
        page.get_by_label("Panel size").fill("2")
        page.get_by_role("button", name="Save").click()
        page.get_by_role("link", name="Members").click()

        guest = browser.new_page(viewport={"width": 390, "height": 800})
        guest.goto(page.locator("#invitation").input_value())
        guest.get_by_role("link", name="Create an account").click()
        guest.get_by_label("Username").fill("bob")
        for field in guest.locator("[type=password]").all():
            field.fill("a long enough phrase")
        guest.get_by_role("button", name="Sign Up").click()
        guest.get_by_role("button", name="Join as bob").click()

        for grader, grades in ((page, "nsm"), (guest, ["No", "Maybe", "No"])):
            grader.get_by_role("link", name="Grade", exact=True).click()
            last = None
            for grade in grades:
                last = shown_candidate(grader, after=last)
                assert (
                    grader.locator(".frame:not(.lacking) canvas").evaluate_all("all => all.map(i => i.width)")
                    == [101] * 5
                )
                grader.keyboard.press(grade) if grader is page else grader.locator(".grades").get_by_role(
                    "button", name=grade
                ).click()
            expect(grader.get_by_text("Nothing is waiting for you")).to_be_visible()

        page.get_by_role("link", name="See the ranked table").click()
        expect(page.locator(".ranked .tag")).to_have_text(["Accepted", "Rejected", "Rejected"])
        page.locator(".ranked tbody a").first.click()
        expect(page.get_by_alt_text("Residual")).to_be_visible()
        page.get_by_role("link", name="Results").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="CSV", exact=True).click()
        rows = product.table("mock")
        assert download.value.path().read_text() == (product.folder / "table.csv").read_text()

    assert [row["score"] for row in rows] == ["14", "4", "0"]
    assert float(rows[2]["finder_score"]) > float(rows[0]["finder_score"]) > float(rows[1]["finder_score"])
    assert rows[0]["id"] in next(product.home.glob("imports/mock/truth*")).read_text()


def test_the_real_images(product, page, shared):
    real = shared / "real"
    product.run(
        "import_tiles", real / "kids-field", "--campaign", "field", "--survey", "kids", "--selection", "all"
    )
    product.run("import_cutouts", real / "kids-lenses", "--campaign", "known", "--survey", "kids")
    product.run("import_cutouts", real / "euclid-lenses", "--campaign", "q1", "--survey", "euclid")
    with product.serving() as site:
        page.goto(site.link)
        for name, pictures in (("known", 2), ("q1", 5)):
            page.get_by_role("link", name="lensgrading").click()
            page.locator(".card", has_text=name).get_by_role("link", name="Grade", exact=True).click()
            shown_candidate(page)
            expect(page.locator(".frame:not(.lacking) canvas")).to_have_count(pictures)
            page.keyboard.press("1")
            expect(page.get_by_role("link", name="Discuss")).to_be_visible()
    field, known = product.table("field", "--all-sources"), product.table("known")
    assert len(field) > 1000
    assert sum(row["status"] == "pending" for row in field) <= 0.01 * len(field)
    assert (len(known), known[0]["score"], len(product.table("q1"))) == (54, "10", 5)
