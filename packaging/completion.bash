# shellcheck shell=bash
# Completes commands and options from the program's own help, and otherwise file names.
_surewarp() {
  local program=$1 word=$2 before=$3 command=("${COMP_WORDS[1]}") choices=
  [[ ${COMP_WORDS[*]:1:2} =~ ^separation\ (fit|simulate)$ ]] && command+=("${COMP_WORDS[2]}")
  if ((COMP_CWORD == 1)); then
    choices="--help --version $("$program" --help | awk '/^  [a-z]/ {print $1}')"
  elif [[ $before == --device ]]; then
    choices="auto cpu gpu"
  elif [[ $word == -* ]]; then
    choices=$("$program" "${command[@]}" --help 2>/dev/null |
      grep -oE '^  -[^ ]+( -[^ ]+)*' | tr -d ,)
    choices+=" --help"
  elif [[ $before == separation ]]; then
    choices="fit simulate"
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _surewarp surewarp
