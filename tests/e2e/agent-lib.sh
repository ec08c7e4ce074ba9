# shellcheck shell=sh
# agent-lib.sh - agents beside a stack, each in a folder named like its node. Source it after lib.sh.
# NODE/root stands for the node's /proc, /sys and /dev. Its one monitor, "probe", gives the exit code in
# NODE/health.

# start_beating_stack SETTINGS [MIRRORS]: a new stack with these as stated.agents.
start_beating_stack() {
    start_stack && set_setting stated agents "{ $1 }" && kill_daemon stated-1 TERM &&
        cms up --dir "$STACK" --mirrors "${2:-1}"
}

# make_node NODE [AGENT_SETTINGS [CLIENT_SETTINGS]]: again, it only writes the configuration.
make_node() {
    if ! test -d "$1"; then
        mkdir -p "$1/root/proc/sys/kernel/random" "$1/root/dev" && echo 0 >"$1/health" && : >"$1/root/dev/kmsg" &&
            echo "boot-1" >"$1/root/proc/sys/kernel/random/boot_id" || return
    fi
    usual_client="managers = \"unix:$STACK/run/logmgrd.sock\";"
    cat >"$1/agent.conf" <<END
client = { ${3:-$usual_client} };
agent = {
  name = "$1"; listen = "unix:agent.sock"; dir = "state"; root = "root";
  monitors = { enabled = false; plugins = (
    { name = "probe"; enabled = true; interval = "200ms"; summary = "${SUMMARY:-1h}";
      command = [ "/bin/sh", "-c", "read -r code <'$PWD/$1/health'; echo code \$code \\| x=1; exit \$code" ]; } ); };
  ${2:-}
};
END
}

# start_agent NODE
start_agent() {
    in_background cms-agent --config "$1/agent.conf" 2>>"$1/log" && echo $! >"$1/pid" &&
        wait_until agent_api "$1" /v1/status -o /dev/null
}

# kill_agent NODE [SIGNAL]
kill_agent() {
    agent_pid=$(cat "$1/pid") && kill -s "${2:-KILL}" "$agent_pid" && wait_until is_gone "$agent_pid"
}

# agent_api NODE PATH [CURL_OPTION]...
agent_api() {
    agent_socket=$1/agent.sock api_path=$2 && shift 2
    curl -sS --unix-socket "$agent_socket" "$@" "http://cms$api_path"
}

# agent_shows NODE JQ VALUE: of its status.
agent_shows() {
    agent_api "$1" /v1/status >agent-status.json && output_is "$3" jq -r "$2" agent-status.json
}

# set_health NODE CODE
set_health() {
    echo "$2" >"$1/health.new" && mv "$1/health.new" "$1/health"
}

# kernel_says NODE FIRST LAST: entries with these sequence numbers.
kernel_says() {
    seq "$2" "$3" | awk '{ print "6," $1 "," $1 "000,-;kernel line " $1 }' >>"$1/root/dev/kmsg"
}

# nodes_show NODESET JQ VALUE: the distinct values, with spaces between.
nodes_show() {
    cms nodes -w "$1" --json >nodes.json && output_is "$3" jq -rs "map($2) | unique | join(\" \")" nodes.json
}

# records_show JQ VALUE FILTER...: a value for each record, with spaces between.
records_show() {
    records_filter=$1 records_value=$2 && shift 2
    cms search --json "$@" >records.json
    output_is "$records_value" jq -rs "map($records_filter) | join(\" \")" records.json
}

show_daemon_logs() {
    tail -n 8 "$SHARNESS_TRASH_DIRECTORY"/*/log "$STACK"/log/stated-*.log 2>/dev/null | sed 's/^/# /' >&2
}
