"""Train a finder on simulations. Run the same command again to resume it."""

import argparse
from pathlib import Path

from rich.progress import Progress

from simulation.survey import SURVEY_NAMES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--survey", choices=SURVEY_NAMES, required=True)
    parser.add_argument("--output", type=Path, required=True, help="a .safetensors file")
    parser.add_argument("--rounds", type=int, default=32, help="of 32,768 examples each")
    parser.add_argument("--seed", type=int, default=0)


def train(survey: str, output: Path, rounds: int, seed: int) -> None:
    from inference.training import Recipe, Training

    output.parent.mkdir(parents=True, exist_ok=True)
    with Progress() as progress:
        bar = progress.add_task(f"Training for {survey}", total=rounds)

        def report(done: int, loss: float) -> None:
            progress.update(bar, completed=done)
            progress.print(f"Round {done} of {rounds}: loss {loss:.4f}")

        Training(Recipe(survey, rounds, seed)).run(output, report)


if __name__ == "__main__":
    command_line = argparse.ArgumentParser(description=__doc__)
    add_arguments(command_line)
    train(**vars(command_line.parse_args()))
