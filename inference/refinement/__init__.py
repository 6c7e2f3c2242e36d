"""Fitting the pixels of a lens by least squares, from the network's answer."""
