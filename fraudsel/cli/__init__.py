"""The command line. Only the command that runs imports the numerical libraries."""

from fraudsel.cli.commands import app


def main() -> None:
    app(prog_name="fraudsel")
