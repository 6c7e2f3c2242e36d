import subprocess
import sys

from tests.processes.conftest import CHECKOUT


def test_the_manuals_script(product, kids_tile):
    product.environment["LENSGRADING_IMPORT_ROOTS"] = str(kids_tile)
    with product.serving() as site:
        arguments = CHECKOUT / "docs" / "api_example.py", site.url, product.client(site.url).token, kids_tile
        printed = subprocess.check_output([sys.executable, *arguments], text=True)
    assert product.table("By script")[0]["name"] in printed
