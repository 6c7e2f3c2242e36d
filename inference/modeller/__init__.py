"""The Bayesian neural network that models a lens (after LEMON: Busillo et al. 2025)."""
