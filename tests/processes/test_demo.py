import os
import signal
import socket
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.processes.conftest import shown_candidate, wait_for


def group_has_ended(process):
    try:
        os.killpg(process.pid, 0)
    except ProcessLookupError:
        return True
    return False


def test_the_demo_can_be_graded_stopped_and_started_again(product, page):
    for stop, votes in (
        (lambda pid: os.kill(pid, signal.SIGTERM), 0),
        (lambda pid: os.killpg(pid, signal.SIGINT), 1),
    ):
        with product.serving("demo") as demo:
            page.goto(demo.link)
            for survey in ("KiDS", "Euclid"):
                card = page.locator(".card", has_text=survey)
                expect(card.locator(".tag")).to_have_text("Simulated")
                expect(card.locator(".meter")).to_contain_text(f"{votes} of")
                card.get_by_role("link", name="Grade").click()
                first = shown_candidate(page)
                page.keyboard.press("s")
                shown_candidate(page, after=first)
                page.get_by_role("link", name="lensgrading").click()
            stop(demo.pid)
            assert demo.wait(30) == 0
            wait_for(lambda: group_has_ended(demo))
            assert "Traceback" not in "".join(demo.lines)
    for secret in ("secret-key", "lensgrading.sqlite3"):
        assert (product.home / secret).stat().st_mode & 0o077 == 0


def test_a_port_in_use_is_a_plain_error(product):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another with --port" in product.run(
            "serve", "--port", taken.getsockname()[1], status=1
        )


def test_help_and_score_leave_nothing_behind(product, kids_tile):
    assert "import_tiles" in product.run("--help")
    product.run("score", next(kids_tile.glob("*r_sci.fits")), "--output", "s.csv")
    assert (product.folder / "s.csv").exists()
    assert not product.home.exists()


@pytest.mark.parametrize(
    "code", ["import lensgrading.wsgi, lensgrading.urls", "from lensgrading.cli import main; main()"]
)
def test_the_site_and_the_help_come_from_the_wheel_and_never_load_torch(product, installed, code):
    check = f"{code}; import sys; print('torch' in sys.modules, sys.modules['lensgrading'].__file__)"
    output = subprocess.check_output(
        [sys.executable, "-c", check], env=product.environment, cwd=product.folder, text=True
    )
    assert output.splitlines()[-1] == f"False {installed}/lensgrading/__init__.py"
