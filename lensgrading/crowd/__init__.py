"""Volunteers: their skill, what their votes add up to, and the images that train them."""
