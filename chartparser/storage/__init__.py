"""Model files. They hold numbers and strings only, and nothing in one is ever run.

container.py   the bytes: named arrays and values, compressed, under a checksum
schema.py      components: which names a class of parameters stores, and its migrations
migrations.py  those that several components share
saved.py       the registry of model kinds, with `save` and `load_saved`
"""

from chartparser.storage.container import FORMAT_VERSION, check_name, is_model_file
from chartparser.storage.saved import SavedModel, kind_of, load_saved
from chartparser.storage.schema import Fields, component, read_component, write_component

__all__ = [
    "FORMAT_VERSION",
    "Fields",
    "SavedModel",
    "check_name",
    "component",
    "is_model_file",
    "kind_of",
    "load_saved",
    "read_component",
    "write_component",
]
