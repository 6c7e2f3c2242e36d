"""Timings beside other tools. Run them on an idle machine; docs/figures.md has the results."""
