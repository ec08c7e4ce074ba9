# shellcheck shell=sh
# access-lib.sh - what the tests of access share: a stack that speaks TLS, and clients of it.
. "$SOURCE_DIR/tests/e2e/inputs-lib.sh"

# add_access SETTINGS: adds them to the group. Then reload or restart.
add_access() {
    edit_config '{ print } /^access = / { print "  " ENVIRON["A"] }' "$1"
}

# listen_on_tls SOCKET PORT: the daemon that has that socket. Then restart it.
listen_on_tls() {
    edit_config '/listen = / { sub("\"unix:run/" ENVIRON["A"] "\"", "&, \"https://localhost:" ENVIRON["B"] "\"") }
        { print }' "$1" "$2"
}

# start_tls_stack [ACCESS_SETTINGS]: the manager is at $MANAGER and the mirror at $MIRROR.
# shellcheck disable=SC2120
start_tls_stack() {
    make_certificates && make_certificate relay relay1.example ca && start_stack &&
        manager_port=$(free_port) && mirror_port=$(free_port) &&
        MANAGER=https://localhost:$manager_port && MIRROR=https://localhost:$mirror_port &&
        export MANAGER MIRROR &&
        add_access "tls = { cert_file = \"../manager.pem\"; key_file = \"../manager.key\"; ca_file = \"../ca.pem\"; };
            relays = \"relay*.example\"; $1" &&
        listen_on_tls logmgrd.sock "$manager_port" && listen_on_tls stated-1.sock "$mirror_port" &&
        kill_daemon stated-1 TERM && restart_manager
}

# client_conf NAME SETTINGS [TLS_SETTINGS]: writes NAME.conf, for "cms_as NAME".
client_conf() {
    echo "client = { managers = \"$MANAGER\"; $2 tls = { ca_file = \"ca.pem\"; $3 }; };" >"$1.conf"
}

# cms_as NAME ARGUMENT...
cms_as() {
    client_name=$1 && shift && cms --config "$client_name.conf" "$@"
}

# fails_with TEXT COMMAND...: it exits with 2, and says so.
fails_with() {
    expected_error=$1 && shift
    "$@" 2>"$HOME/error"
    if test $? != 2 || ! grep -q -- "$expected_error" "$HOME/error"; then
        echo "$* did not fail with: $expected_error" >&2 && cat "$HOME/error" >&2 && return 1
    fi
}

# status_of URL [CURL_OPTION]...
status_of() {
    curl -q -sS --cacert ca.pem -o /dev/null -w '%{http_code}' "$@"
}

# stamp_of FILTER...: the host, origin and trust of each record.
stamp_of() {
    cms search --json "$@" | jq -r '"\(.host) \(.origin) \(.trusted)"'
}
