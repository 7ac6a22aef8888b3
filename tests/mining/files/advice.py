"""Follow the commands that a refusal prints, as its reader would."""

import shlex
from argparse import ArgumentParser

import pytest

from mining.files import UnclearFileError, add_file_arguments, file_options
from tests.mining.files.samples import contents

READ, REFUSED = False, True


def advised(path, begins="The file begins:", **options):
    """The options of each command that the refusal prints, as a shell would pass them."""
    parser = ArgumentParser()
    parser.add_argument("words", nargs=3)
    add_file_arguments(parser)
    with pytest.raises(UnclearFileError, match=begins) as refusal:
        contents(path, **options)
    commands = [line for line in str(refusal.value).splitlines() if line.startswith("    alsobought ")]
    parsed = [parser.parse_args(shlex.split(command)) for command in commands]
    assert all(each.words == ["alsobought", "rules", str(path)] for each in parsed)
    return [file_options(each) for each in parsed]


def read(path, refused):
    """Every command of a refusal must work, and the first is followed."""
    first, *_ = [contents(path, **options) for options in advised(path)] if refused else [contents(path)]
    return first
