"""Figures described as data, and the one routine that draws them."""
