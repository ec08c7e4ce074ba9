#!/bin/bash
# Prints what Bash would offer for a line of cms, sorted and on one line.
#
#   complete.sh 'cms search --sev'
# shellcheck source=/dev/null
. /usr/share/bash-completion/bash_completion
# shellcheck source=../../init/completion.bash
. "$(dirname "$0")/../../init/completion.bash"

# It works only under readline.
compopt() { :; }

# Readline splits words at = too.
COMP_LINE=$1 COMP_POINT=${#1}
read -ra COMP_WORDS <<<"${1//=/ = }"
[[ $1 != *' ' ]] || COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_cms
printf '%s\n' "${COMPREPLY[@]}" | LC_ALL=C sort | paste -sd ' '
