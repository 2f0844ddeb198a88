"""Reading from and writing to the person's terminal."""

import sys
import textwrap
from contextlib import suppress

from rich.console import Console
from rich.text import Text

from kortti.render.text import fit_for_stdout

_WIDEST = 100
_RED_CARDS = r"(?m)(10|[2-9JQKA])[♦♥]|^  [♦♥] .*"


class Screen:
    """Text is never read as markup. Only a terminal gets colours."""

    def __init__(self) -> None:
        self._console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)

    @property
    def width(self) -> int:
        return max(20, min(self._console.width - 1, _WIDEST))

    @property
    def interactive(self) -> bool:
        return sys.stdin is not None and sys.stdin.isatty() and self._console.is_terminal

    def show(self, text: str = "", style: str = "") -> None:
        styled = Text(fit_for_stdout(text.rstrip("\n")), style)
        if self._console.is_terminal:
            styled.highlight_regex(_RED_CARDS, "red")
            styled.highlight_regex(r"(?m)^>.*", "bold")
        self._console.print(styled)

    def say(self, prose: str) -> None:
        """Like `show`, with each line folded to the terminal's width."""
        for line in prose.split("\n"):
            indent = "  " if line.startswith("- ") else ""
            self.show(
                textwrap.fill(line, self.width, subsequent_indent=indent, break_long_words=False)
            )

    def go_on(self, to: str) -> bool:
        """Wait for Enter, and say whether the person wants to see more."""
        answer = self.ask(f"Enter for {to}, or quit: ")
        return answer is not None and answer.lower() not in ("q", "quit", "exit")

    def ask(self, prompt: str) -> str | None:
        """A line from the person, or None at the end of input."""
        if sys.stdin is None:
            return None
        typed_here = sys.stdin.isatty()
        if typed_here:
            with suppress(ImportError):
                import readline  # noqa: F401 (it gives `input` line editing and history)
        # Bytes that are not text are one more typo. A stream that has been read stays as it is.
        with suppress(AttributeError, OSError, ValueError):
            sys.stdin.reconfigure(errors="replace")  # type: ignore[union-attr]
        try:
            answer = input(fit_for_stdout(prompt))
        except (EOFError, OSError):
            answer = None
        except KeyboardInterrupt:
            self.show()
            raise
        if answer is None or not typed_here:
            self.show()
        return answer and answer.lstrip("\ufeff").strip()
