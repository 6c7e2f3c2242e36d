"""From a folder of tiles to an astropy table. Usage: python api_example.py SITE TOKEN FOLDER"""

import io
import sys
import time

import requests
from astropy.table import Table

site, token, folder = sys.argv[1:]


def call(method: str, path: str, **body: object) -> requests.Response:
    url, headers = f"{site}/api/v1/campaigns/{path}", {"Authorization": f"Bearer {token}"}
    response = requests.request(method, url, json=body or None, headers=headers)
    response.raise_for_status()
    return response


campaign = call("POST", "", name="By script", survey="kids").json()["id"]
call("POST", f"{campaign}/imports/", kind="tiles", folder=folder, selection="bright-galaxy")
while call("GET", f"{campaign}/jobs/?unfinished=true").json()["count"]:
    time.sleep(1)

table = Table.read(io.BytesIO(call("GET", f"{campaign}/exports/table.fits").content))
print(table["rank", "name", "finder_score", "status"])
