import atexit
import os
import shutil
import tempfile

os.environ["LENSGRADING_HOME"] = tempfile.mkdtemp(prefix="lensgrading-tests-")
atexit.register(shutil.rmtree, os.environ["LENSGRADING_HOME"], ignore_errors=True)

from lensgrading.settings import *  # noqa: F403
from lensgrading.settings import DATABASES, HOME, USES_DATABASE_SERVER

if not USES_DATABASE_SERVER:
    # A file, so that threads meet the same locks as in use.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
