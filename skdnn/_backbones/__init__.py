"""Pretrained networks from elsewhere, with a file for each family."""
