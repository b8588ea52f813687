"""Builds, updates and verifies indexes."""

from importlib.metadata import version

__version__ = version("covey")
