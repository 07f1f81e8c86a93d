"""How surprisal is computed. This much is known without PyTorch."""

from dataclasses import dataclass

from readgaze.messages import ReadgazeError
from readgaze.text.typography import TEXT_REVISION

CONTEXTS = ["text", "sentence"]
USUAL_WINDOW = 2_048  # tokens; a longer one costs time and memory, for context that hardly matters
SHORTEST_WINDOW = 4


@dataclass(frozen=True)
class Settings:
    context: str
    whitespace_correction: bool
    straight_quotes: bool
    window: int | None
    revision: int = 1  # see `TEXT_REVISION`; studies that were annotated in revision 1 do not record it

    def __post_init__(self) -> None:
        if not 1 <= self.revision <= TEXT_REVISION:
            raise ReadgazeError(f"--revision must be from 1 to {TEXT_REVISION}, not {self.revision}.")
        if self.window is not None and self.window < SHORTEST_WINDOW:
            raise ReadgazeError(f"--window must be at least {SHORTEST_WINDOW} tokens, not {self.window}.")

    def __str__(self) -> str:
        correction = "with" if self.whitespace_correction else "without"
        window = f", within {self.window:,} tokens" if self.window else ""
        quotes = ", with straight quotes" * self.straight_quotes
        return f"given the {self.context} so far{window}, {correction} the whitespace correction{quotes}"
