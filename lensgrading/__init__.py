"""Find, grade and rank strong gravitational lenses."""
