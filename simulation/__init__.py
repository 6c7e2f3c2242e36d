"""Lensing physics and mock observations, as batched PyTorch functions."""
