"""Reading from and writing to the person's terminal."""

import sys
import textwrap
from contextlib import suppress

from kortti.render.text import fit_for_stdout
from kortti.support.errors import printable
from kortti_app.output import console, output_is_lost

_WIDEST = 100
_ERASE_SCROLLBACK = "\x1b[3J"
_RED_CARDS = r"(10|[2-9JQKA])[♦♥]|^  [♦♥] .*"


class Screen:
    """Each string is one line, and never markup. Only a terminal gets colours."""

    def __init__(self) -> None:
        self._console = console()

    @property
    def width(self) -> int:
        return max(20, min(self._console.width - 1, _WIDEST))

    @property
    def interactive(self) -> bool:
        return sys.stdin is not None and sys.stdin.isatty() and self._console.is_terminal

    @property
    def can_clear(self) -> bool:
        return self._console.is_terminal and not self._console.is_dumb_terminal

    def clear(self) -> None:
        """Leave nothing to be read: on the screen, in its scrollback, or under the up arrow."""
        self._console.clear()
        if self.can_clear and not self._console.legacy_windows:
            print(_ERASE_SCROLLBACK, end="", flush=True)
        with suppress(KeyError, AttributeError):
            sys.modules["readline"].clear_history()

    def drop_typed_ahead(self) -> None:
        if sys.stdin is None or not sys.stdin.isatty():
            return
        if sys.platform == "win32":
            import msvcrt

            while msvcrt.kbhit():
                msvcrt.getwch()
        else:
            import termios

            with suppress(termios.error):
                termios.tcflush(sys.stdin, termios.TCIFLUSH)

    def show(self, *lines: str, style: str = "") -> None:
        for line in lines or [""]:
            styled = self._console.render_str(fit_for_stdout(line), style=style)
            if self._console.is_terminal:
                styled.highlight_regex(_RED_CARDS, "red")
                styled.highlight_regex(r"^>.*", "bold")
            self._console.print(styled)

    def say(self, *paragraphs: str) -> None:
        """Like `show`, with each folded to the terminal's width."""
        for text in map(printable, paragraphs):
            indent = "  " if text.startswith("- ") else ""
            self.show(
                *textwrap.wrap(text, self.width, subsequent_indent=indent, break_long_words=False)
            )

    def go_on(self, to: str) -> bool:
        """Wait for Enter, and say whether the person wants to see more."""
        answer = self.ask(f"Enter for {to}, or quit: ")
        return answer is not None and answer.lower() not in ("q", "quit", "exit")

    def ask(self, prompt: str) -> str | None:
        """A line from the person, or None at the end of input or if nobody sees the prompt."""
        if sys.stdin is None or output_is_lost():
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
