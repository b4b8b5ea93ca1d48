"""Errors and warnings about the user's input."""

_MAX_SHOWN = 40  # characters on each side of the caret


def counted(count: int, noun: str) -> str:
    """A number with its noun: "1 tree", "1,200 trees"."""
    return f"{count:,} {noun}" + "s" * (count != 1)


def place_of(source: str, line: int) -> str:
    """How a message or a record names a line of a file."""
    return f"{source}, line {line}"


def source_at(place: str) -> str:
    """The file's name in what `place_of` gave."""
    return place.rpartition(", line ")[0]


class InputError(ValueError):
    """Input that cannot be used. The message gives the place and, where there is one, the fix.

    Examples:
        >>> print(InputError.at("owls.mrg", 3, "this bracket closes nothing"))
        owls.mrg, line 3: this bracket closes nothing
    """

    @classmethod
    def at(
        cls, source: str, line: int, problem: str, text: str = "", column: int = 0
    ) -> "InputError":
        """Make an error about one line of a file.

        Args:
            source: The file's name.
            line: The line's number, from 1.
            problem: What is wrong, and how to fix it.
            text: The line itself, if the message should show it.
            column: Where in `text` to put a caret.

        Returns:
            The error, ready to raise.
        """
        return cls.showing(f"{place_of(source, line)}: {problem}", text, column)

    @classmethod
    def showing(cls, message: str, text: str, column: int) -> "InputError":
        """Make an error that shows some text, if there is any, with a caret at a column."""
        if text:
            start = max(column - _MAX_SHOWN, 0)
            excerpt = text.rstrip("\n")[start : column + _MAX_SHOWN]
            shown = "".join(char if char.isprintable() else " " for char in excerpt)
            message += f"\n    {shown}\n    {' ' * (column - start)}^"
        return cls(message)


class InputWarning(UserWarning):
    """Input that can be used, but may not be what was meant. Skipping a broken tree gives one.

    Examples:
        >>> import warnings, treebanks
        >>> with warnings.catch_warnings(action="ignore", category=InputWarning):
        ...     trees = list(treebanks.read(treebanks.fetch("sample"), skip_bad=True))
    """
