"""Instances and PyCSP3 models written for this project."""
