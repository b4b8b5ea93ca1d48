"""Makes the API reference show exactly the names in each package's `__all__`.

mkdocstrings reads the source without running it. Left alone, it takes the function
`ngrams.collocations` for the subpackage of the same name, and leaves the function out.
"""

from typing import Any

import griffe


class PublicNames(griffe.Extension):
    """Where an exported function and a submodule share a name, shows the function."""

    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        for name in map(str, pkg.exports or ()):
            member = pkg.members[name]
            if not member.is_alias and member.is_module and name in pkg.imports:
                # The submodule keeps its key, since other names are found through it.
                function = pkg.modules_collection[pkg.imports[name]]
                alias = griffe.Alias(name, function, parent=pkg)
                alias.public = True
                pkg.members[f"{name}()"] = alias
