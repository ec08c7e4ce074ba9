# Bash completion for cms. Commands and options are read from --help, so they are always the program's own.
# shellcheck shell=bash

# Prints a line for each spelling of each option in a help text: the option, and the name of its value, if any.
_cms_options() {
    awk '/^Example/ { exit }
        /^ +--?[A-Za-z]/ && match($0, /-/) && RSTART < 9 {
            sub(/^ +/, ""); sub(/  .*/, "")
            count = split($0, spelling, /, /)
            for (i = count; i > 0; i--) {
                split(spelling[i], word, " ")
                if (word[1] !~ /^--?[A-Za-z][-a-z]*$/)
                    continue
                is_alias = word[1] !~ /^--/ && word[2] == "" && i < count
                if (!is_alias)
                    value = word[2] ~ /^[A-Z]/ ? word[2] : ""
                print word[1], value
            }
        }
        END { print "--config FILE"; print "--help" }' <<<"$1"
}

# Prints the subcommands in a help text, if it is that of a command that has any.
_cms_commands() {
    [[ ${1%%$'\n'*} == *' COMMAND'* ]] && awk '/^Example/ { exit } /^  [a-z]/ { print $1 }' <<<"$1"
}

# _cms_ask KEY ARGUMENT...: prints that member of each object in the daemons' answer. Names come from other
# machines and users, so only those are offered that the shell takes as plain text.
_cms_ask() {
    local key=$1
    shift
    timeout 2 "${program[@]}" "$@" --json 2>/dev/null | LC_ALL=C awk -v key="\"$key\":\"" '
        (start = index($0, key)) && match(rest = substr($0, start + length(key)), /^[A-Za-z0-9][-A-Za-z0-9_.+]*"/) {
            print substr(rest, 1, RLENGTH - 1)
        }'
}

# _cms_values COMMAND OPTION NAME: prints the words for a value that the help calls NAME. An operand has no OPTION.
_cms_values() {
    local severities='emerg alert crit err warning notice info debug'
    local facilities='kern user mail daemon auth syslog lpr news uucp cron authpriv ftp'
    facilities+=$(printf ' local%d' {0..7})

    case $1:$2:$3 in
    log:-p:* | log:--priority:*)
        if [[ $cur == *.* ]]; then
            echo "${cur%%.*}.${severities// / ${cur%%.*}.}"
        else
            echo "$severities" "${facilities// /. }."
        fi
        ;;
    *:-p:* | *:--severity:*) echo "$severities" ;;
    *:--facility:*) echo "$facilities" ;;
    'node '*:--source:*) echo admin agent hardware scheduler ;;
    *:--source:*) echo syslog console scheduler hardware state monitor trace trigger app ;;
    jobs:--state:*) echo RUNNING COMPLETED FAILED CANCELLED TIMEOUT NODE_FAIL OUT_OF_MEMORY PREEMPTED ;;
    'node set':--state:*) echo up suspect drain down maint ;;
    *:--state:* | *:--node-state:*) echo up suspect drain down maint unknown ;;
    search:--by:*) echo host program severity source type cabinet chassis job user minute hour day pattern fields. ;;
    'trace path':--by:*) echo thread name ;;
    *:--format:*) echo syslog console dmesg journal export sacct jobcomp slurmctld slurmd pbs alps apsched hwerr hss ;;
    *:--role:*) echo reader writer operator admin relay agent ;;
    *:--events:*) echo app daemons sched syscalls irq block net ;;
    *:TIME) echo today yesterday 15m 1h 1d 7d ;;
    *:NODESET | *:HOST) _cms_ask name nodes ;;
    *:ID) _cms_ask id jobs --limit 200 ;;
    'trigger '*::NAME) _cms_ask name trigger list ;;
    'token list'::NAME | 'token revoke'::NAME) _cms_ask name token list ;;
    esac
}

# _cms_offer WORDS: those that begin like the current word, or like its part after the last comma.
_cms_offer() {
    local start=${cur##*,} word words
    read -rd '' -a words <<<"$1"
    for word in "${words[@]}"; do
        [[ $word != "$start"* ]] || COMPREPLY+=("${cur%"$start"}$word")
    done
    [[ ${#COMPREPLY[@]} != 1 || ${COMPREPLY[0]} != *. ]] || compopt -o nospace
}

# _cms_offer_value OPTION NAME
_cms_offer_value() {
    case $2 in
    DIR) _filedir -d ;;
    *FILE | TRACE) _filedir ;;
    *) _cms_offer "$(_cms_values "${command[*]}" "$1" "${2%%\[*}")" ;;
    esac
}

# Sets value to the name of the value that an option takes, or to nothing.
_cms_value_of() {
    value=$(_cms_options "$help" | awk -v option="$1" '$1 == option { print $2; exit }')
}

# _cms_operand N: prints the name of the Nth operand in the usage line. One that ends in dots repeats.
_cms_operand() {
    awk -v wanted="$1" 'NR == 1 {
        gsub(/\[OPTION\]\.\.\.|\[?--?[a-z][-a-z]* [A-Z]+\]?|[][]/, "")
        for (i = 3; i <= NF; i++)
            if ($i ~ /^[A-Z]/ && (++seen == wanted || (seen < wanted && $i ~ /\.\.\.$/))) {
                sub(/\.+$/, "", $i); print $i; exit
            }
    }' <<<"$help"
}

_cms() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword split
    _init_completion -s -n : || return
    local program=("${words[0]/#\~\//$HOME/}") command=() help word option='' value operands=0 options_ended='' i
    help=$("${program[@]}" --help 2>/dev/null) || return

    for ((i = 1; i < cword; i++)); do
        word=${words[i]}
        if [[ $option ]]; then
            [[ $option != --config ]] || program+=(--config "${word/#\~\//$HOME/}")
            option=
        elif [[ $word == -- ]]; then
            options_ended=yes
        elif [[ $word == -?* && ! $options_ended ]]; then
            [[ $word != --config=* ]] || program+=("$word")
            _cms_value_of "$word"
            option=${value:+$word}
        elif _cms_commands "$help" | grep -qxF -e "$word"; then
            command+=("$word")
            help=$("${program[@]}" "${command[@]}" --help 2>/dev/null)
        else
            operands=$((operands + 1))
        fi
    done
    [[ $split != true ]] || option=$prev

    if [[ $option ]]; then
        _cms_value_of "$option"
        _cms_offer_value "$option" "$value"
    elif [[ $cur == -* && ! $options_ended ]]; then
        _cms_offer "$(_cms_options "$help" | awk '/^--/ && !seen[$1]++ { print $1 }')"
    elif value=$(_cms_commands "$help"); then
        _cms_offer "$value"
    else
        _cms_offer_value '' "$(_cms_operand $((operands + 1)))"
    fi
}

complete -F _cms cms
