# shellcheck shell=sh
# triggerd-lib.sh - a cms-triggerd of the test's own beside a stack, with its rules in ./rules/*.conf.
# Source it after lib.sh. @HERE@ in rules stands for the working folder.

# start_triggerd [SETTINGS]: the settings are kept for later starts.
# shellcheck disable=SC2120
start_triggerd() {
    mkdir -p rules || return
    test $# = 0 && test -f triggerd.conf || cat >triggerd.conf <<END || return
client = { managers = [ "unix:$STACK/run/logmgrd.sock" ${MORE_MANAGERS:-} ]; };
triggerd = { listen = "unix:own.sock"; rules = "rules/*.conf"; state_dir = "own-state"; user = "$(id -un)"; ${1:-} };
END
    in_background cms-triggerd --config triggerd.conf 2>>triggerd.log && TRIGGERD=$! &&
        wait_until triggerd_api /v1/status -o /dev/null
}

# kill_triggerd [SIGNAL]
# shellcheck disable=SC2120
kill_triggerd() {
    kill -s "${1:-KILL}" "$TRIGGERD" && wait_until is_gone "$TRIGGERD"
}

triggerd_api() {
    api_path=$1 && shift
    curl -sS --unix-socket own.sock "$@" "http://cms$api_path"
}

# triggerd_shows JQ VALUE: of its status.
triggerd_shows() {
    triggerd_api /v1/status >status.json && output_is "$2" jq -r "$1" status.json
}

# rule_shows NAME JQ VALUE
rule_shows() {
    triggerd_api /v1/triggers >rules.json && output_is "$3" jq -rc "select(.name == \"$1\") | $2" rules.json
}

# write_rules NAME: from standard input.
write_rules() {
    mkdir -p rules && sed "s|@HERE@|$PWD|g" >"rules/$1.conf"
}

reload_rules() {
    triggerd_api /v1/trigger/reload -X POST | jq -e .rules
}

# results_are RULE TEXT: of its actions, in the order in which they ended.
results_are() {
    cms search --type trigger.action --field "trigger=$1" --json >actions.json
    output_is "$2" jq -rs 'map(.fields.result) | join(" ")' actions.json
}

fired_is() {
    count_is "$2" --type trigger.fired --field "trigger=$1"
}

# catch_up: returns once the daemon has read all that was logged, and has logged what came of it.
catch_up() {
    marks=$((${marks:-0} + 1)) && cms log "marker $marks." &&
        wait_until 120 count_is 1 --type trigger.fired --field trigger=mark "marker $marks."
}

echo 'triggers = ( { name = "mark"; match = { text = "marker"; }; limit = { count = 999; within = "1h"; }; } );' |
    write_rules mark

show_daemon_logs() {
    tail -n 15 "$SHARNESS_TRASH_DIRECTORY/triggerd.log" 2>/dev/null | sed 's/^/# /' >&2
}
