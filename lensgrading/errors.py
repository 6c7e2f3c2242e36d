class InputError(Exception):
    """Something that the user can put right. The message names the file and the cause."""


def describe(error: InputError | OSError) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)
