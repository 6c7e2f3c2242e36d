import os
import signal

import pytest
from playwright.sync_api import expect

from tests.processes.conftest import wait_for


@pytest.mark.parametrize("finisher", ["command", "worker"])
def test_a_killed_import_resumes_to_the_same_result(product, page, kids_tile, finisher):
    def importing(name):
        return "import_tiles", kids_tile, "--campaign", name, "--selection", "all"

    with product.started(*importing("killed")) as process:
        # The file appears once the selection is made, just before scoring.
        wait_for(lambda: list(product.home.glob("tiles/*.safetensors")))
        os.kill(process.pid, signal.SIGKILL)
    if finisher == "command":
        assert "Imported before" not in product.run(*importing("killed"))
    product.run(*importing("whole"))
    if finisher == "worker":
        with product.serving() as site:
            page.goto(site.link)
            page.get_by_role("link", name="killed").click()
            expect(page.locator(".job .done")).to_be_visible()
    assert product.table("killed", "--all-sources") == product.table("whole", "--all-sources")


def test_an_interrupted_import_says_so_without_a_traceback(product, kids_tile):
    with product.started("import_tiles", kids_tile, "--campaign", "c", "--selection", "all") as process:
        wait_for(lambda: list(product.home.glob("tiles/*.safetensors")))
        process.send_signal(signal.SIGINT)
        output = process.communicate(timeout=30)[0]
    assert (process.returncode, output.splitlines()[-1]) == (130, "Interrupted")
