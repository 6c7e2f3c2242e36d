class InputError(Exception):
    """Something that the user can put right. The message names the file and the cause."""


class TooFastError(Exception):
    def __init__(self, wait: float) -> None:
        super().__init__(f"Too many requests; try again in {wait:.0f} seconds.")
        self.wait = wait


def describe(error: InputError | OSError) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)
