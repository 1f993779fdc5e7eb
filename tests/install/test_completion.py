from harness.cli.main import COMMANDS

# What bash does on Tab: it calls the function that `complete` has for the command.
TAB = """
tab() {
    COMP_WORDS=(arena "$@") COMP_CWORD=$#
    $(complete -p arena | sed 's/.*-F //; s/ .*//') arena
    echo "${COMPREPLY[*]}"
}
"""


def test_bash_completes_commands_and_options_and_leaves_files_to_itself(shell, tmp_path):
    script = "arena --install-completion; source ~/.bashrc; complete -p arena"
    tabs = "tab ''; tab rep; tab report --fig; tab solve suite/"
    code, output = shell(f"{TAB}{script}; {tabs}", tmp_path)
    assert code == 0, output
    installed, everything, commands, options, files = output.splitlines()[-5:]
    assert everything.split() == list(COMMANDS)
    assert (commands, options) == ("replay report", "--figures --figure-format")
    assert files == "" and "-o default" in installed
