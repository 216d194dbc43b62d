import json

from harness import ROOT


def test_the_tests_are_built_without_compiling_the_program_again(sandbox):
    """As when `./dev test` follows `./dev demo`."""

    def commands(testing):
        where = ["-S", ROOT, "-B", "build", "-G", "Ninja"]
        sandbox.run(*where, f"-DBUILD_TESTING={testing}", program="cmake")
        entries = json.loads((sandbox.folder / "build/compile_commands.json").read_text())
        return {entry["command"] for entry in entries}

    program = commands("OFF")
    assert program
    assert program - commands("ON") == set()
