"""Usage: manuals.py HOTSCOPE

Writes the man page and the bash, zsh and fish completions into the current folder, from what `--help` prints.
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Command:
    name: str
    summary: str
    help: str

    @property
    def options(self) -> list[str]:
        return sorted(set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", self.help.partition("Examples:")[0])))


def ask(*arguments: str) -> str:
    return subprocess.run([sys.argv[1], *arguments], capture_output=True, text=True, check=True).stdout


def roff(text: str) -> str:
    lines = text.strip("\n").replace("\\", "\\e").replace("-", "\\-").splitlines()
    return ".nf\n" + "".join(f"\\&{line}\n" for line in lines) + ".fi\n"


def man_page(overview: str, commands: list[Command]) -> str:
    return (f'.TH HOTSCOPE 1 "" "{ask("--version").strip()}"\n'
            ".SH NAME\nhotscope \\- find faults in a HotSpot JVM from outside, without pausing it\n"
            f".SH DESCRIPTION\n{roff(overview)}.SH COMMANDS\n"
            + "".join(f".SS {command.name}\n{roff(command.help)}" for command in commands)
            + ".SH SEE ALSO\n\\fBhotscope explain\\fR, and the manual in \\fIshare/doc/hotscope/docs\\fR.\n")


def bash(commands: list[Command]) -> str:
    cases = "".join(f'    {command.name}) options="{" ".join(command.options)}" ;;\n' for command in commands)
    return f"""_hotscope() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} options="{' '.join(commands[0].options)}" words
  case ${{COMP_WORDS[1]}} in
{cases}  esac
  words=$(hotscope ps 2>/dev/null | awk '$1 ~ /^[0-9]+$/ {{ print $1 }}')
  [ "$COMP_CWORD" -eq 1 ] && words="{' '.join(command.name for command in commands)} $words"
  [[ $word == -* ]] && words=$options
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _hotscope hotscope
"""


def zsh(commands: list[Command]) -> str:
    cases = "".join(f'  {command.name}) compadd -- {" ".join(command.options)} ;;\n' for command in commands)
    return (f"#compdef hotscope\n(( CURRENT == 2 )) && compadd {' '.join(command.name for command in commands)}\n"
            f"[[ $PREFIX == -* ]] && case $words[2] in\n{cases}esac\n_files\n")


def fish(commands: list[Command]) -> str:
    lines = []
    for command in commands:
        summary = command.summary.replace("'", "\\'")
        lines.append(f"complete -c hotscope -n __fish_use_subcommand -a {command.name} -d '{summary}'\n")
        lines += [f"complete -c hotscope -n '__fish_seen_subcommand_from {command.name}' -l {option[2:]}\n"
                  for option in command.options]
    return "".join(lines)


def main() -> None:
    overview = ask("--help")
    listed = re.findall(r"^  (\w+) +(.+)$", overview.partition("Commands:")[2].partition("Examples:")[0], re.M)
    commands = [Command(name, summary, ask(name, "--help")) for name, summary in listed]
    for name, text in (("hotscope.1", man_page(overview, commands)), ("hotscope.bash", bash(commands)),
                       ("_hotscope", zsh(commands)), ("hotscope.fish", fish(commands))):
        Path(name).write_text(text)


if __name__ == "__main__":
    main()
