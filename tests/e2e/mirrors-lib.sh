# shellcheck shell=sh
# mirrors-lib.sh - for tests that speak to a stack's mirrors directly. Source it after lib.sh.

# at MIRROR PATH [CURL_OPTION]...
at() {
    at_mirror=$1 at_path=$2 && shift 2
    curl -sS --unix-socket "$STACK/run/stated-$at_mirror.sock" "$@" "http://cms$at_path"
}

# ask MIRROR PATH JQ_FILTER [CURL_OPTION]...: the results on one line, with spaces between.
ask() {
    ask_mirror=$1 ask_path=$2 ask_filter=$3 && shift 3
    at "$ask_mirror" "$ask_path" "$@" | jq -r "$ask_filter" | paste -sd ' '
}

# start_mirrors N: a new stack.
start_mirrors() {
    start_stack && cms up --dir "$STACK" --mirrors "$1"
}

# survive_faults SEED KILLS
survive_faults() {
    python3 "$SOURCE_DIR/tests/e2e/mirror_faults.py" "$STACK" "$@"
}
