"""Errors and warnings about what a user gave us."""

_MAX_SHOWN = 40  # characters on each side of the caret


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


class InputError(ValueError):
    """Input that cannot be used. The message gives the place and, where there is one, the fix."""

    @classmethod
    def at(
        cls, source: str, line: int, problem: str, text: str = "", column: int = 0
    ) -> "InputError":
        """An error on one line of a file, with a caret under `column` of its `text`."""
        message = f"{source}, line {line}: {problem}"
        if text:
            start = max(column - _MAX_SHOWN, 0)
            excerpt = text.rstrip("\n")[start : column + _MAX_SHOWN]
            shown = "".join(char if char.isprintable() else " " for char in excerpt)
            message += f"\n    {shown}\n    {' ' * (column - start)}^"
        return cls(message)


class InputWarning(UserWarning):
    """Input that can be used, but may not be what was meant."""
