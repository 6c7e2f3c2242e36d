import io
import re

import numpy as np
import pytest
from django.core.management import call_command

from inference.metrics import auroc, recall_at


def test_the_measures_on_a_worked_example():
    lenses, non_lenses = np.array([0.9, 0.5, np.nan, 0.7]), np.array([0.8, 0.5, 0.1, 0.2])
    assert auroc(lenses, non_lenses) == (4 + 2.5 + 0 + 3) / 16
    assert [recall_at(lenses, non_lenses, rate) for rate in (0.02, 0.25, 0.5)] == [0.25, 0.5, 0.75]


@pytest.mark.parametrize(
    ("lenses", "non_lenses"), [("kids-lenses", "kids-nonlenses"), ("euclid-slacs", "euclid-nonlenses")]
)
def test_the_shipped_finders_work_on_real_galaxies(shared, lenses, non_lenses):
    output, real = io.StringIO(), shared / "real"
    call_command("evaluate", "--lenses", real / lenses, "--nonlenses", real / non_lenses, stdout=output)
    finder, brightness = map(float, re.findall(r"AUROC ([\d.]+)", output.getvalue()))
    assert finder > 0.98 > brightness
    passing, total = map(int, re.search(r"Non-lenses: (\d+) of (\d+)", output.getvalue()).groups())
    assert passing <= 0.02 * total
