"""Sphinx's settings. The build needs no network."""

import skdnn

project = "skdnn"
release = skdnn.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]
templates_path = ["_templates"]
exclude_patterns = ["_build", "_templates"]
html_theme = "furo"
default_role = "literal"  # scikit-learn's docstrings put names in single backticks
myst_heading_anchors = 3

autodoc_typehints = "none"  # the docstrings give the types
numpydoc_show_class_members = False
numpydoc_class_members_toctree = False
numpydoc_attributes_as_param_list = True

# Inherited docstrings refer to scikit-learn's own glossary and guide.
suppress_warnings = ["ref.term", "ref.ref"]
