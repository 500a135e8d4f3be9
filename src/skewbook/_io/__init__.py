"""Plumbing that the other packages share: files, kernels, templates and the book's sources."""
