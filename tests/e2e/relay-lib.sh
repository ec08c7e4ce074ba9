# shellcheck shell=sh
# relay-lib.sh - a steady stream of numbers, and the proof that each arrived once.

# count_until FILE: prints 1, 2, 3... until the file exists, and then writes the last number into it.
count_until() {
    counted=0
    while test -d "$HOME" && test ! -e "$1"; do
        seq $((counted + 1)) $((counted + 100)) && counted=$((counted + 100)) && sleep 0.05 || return
    done
    echo "$counted" >"$1"
}

# has_once PROGRAM N: the head has the numbers from 1 to N, each once.
has_once() {
    seq "$2" >expected && cms search -t "$1" --raw | sort -n >actual && cmp expected actual && count_is "$2" -t "$1"
}
