#!/bin/sh
test_description='callers are known by uid or token, and may do what their role allows'
. "$(dirname "$0")/lib.sh"

# Prints the status of each route, from the one that needs least to the one that needs most.
# walk URL COMMAND...: the command is curl with the options that say who calls.
walk() {
    base=$1 && shift
    set -- "$@" -sS -o /dev/null -w '%{http_code} '
    "$@" -d '{"message":"walked"}' "$base/v1/log" &&
        "$@" "$base/v1/status" &&
        "$@" "$base/v1/search?count=1" &&
        "$@" "$base/v1/tail?until=@1000000000" &&
        "$@" -d 'a line' "$base/v1/import" &&
        "$@" -X POST "$base/v1/compact" &&
        "$@" "$base/v1/unknown"
}

STRANGER='401 401 401 401 401 401 401 '
USER_ONLY='200 403 200 200 403 403 404 '
READER='200 200 200 200 403 403 404 '
WRITER='200 200 200 200 200 403 404 '
ADMIN='200 200 200 200 200 200 404 '

walk_tcp() {
    walk "http://127.0.0.1:$HTTP_PORT" curl "$@"
}

walk_with_token() {
    walk_tcp -H "Authorization: Bearer $1"
}

walk_as_nobody() {
    walk http://cms as_nobody curl -q --unix-socket open/logmgrd.sock
}

# set_access SETTINGS: replaces the whole group.
set_access() {
    edit_config '/^access = / { print "access = {\n  " ENVIRON["A"] "\n};"; inside = 1 }
        !inside { print } /^};/ { inside = 0 }' "$1" && reload_manager && status_is .ok true
}

token() {
    printf '\357\273\277%s-secret\r\n' "$1" >"$STACK/$1.token" &&
        echo "{ name = \"$1\"; file = \"$1.token\"; role = \"$1\"; },"
}

test_expect_success 'the owner is admin on the socket and with the token of the stack' '
    start_stack && output_is "$ADMIN" walk http://cms curl --unix-socket "$STACK/run/logmgrd.sock" &&
    output_is "$ADMIN" walk_with_token "$(cat "$STACK/token")"
'

test_expect_success 'TCP without a known token gets 401 everywhere, and stores nothing' '
    output_is "$STRANGER" walk_tcp && output_is "$STRANGER" walk_with_token "" &&
    output_is "$STRANGER" walk_with_token "$(cat "$STACK/token")x" &&
    output_is "$STRANGER" walk_tcp -u "root:$(cat "$STACK/token")" && count_is 2 walked
'

test_expect_success 'a reload adds tokens with their roles, and revokes the old one' '
    set_access "tokens = ( $(token reader) $(token writer) $(token operator) );" &&
    output_is "$READER" walk_with_token reader-secret && output_is "$WRITER" walk_with_token writer-secret &&
    output_is "$WRITER" walk_with_token operator-secret &&
    output_is "$STRANGER" walk_with_token "$(cat "$STACK/token")"
'

test_expect_success 'cms uses a token file, and says why it is refused' '
    echo "client = { managers = \"127.0.0.1:$HTTP_PORT\"; token_file = \"stack/reader.token\"; };" >remote.conf &&
    cms --config remote.conf search walked &&
    test_expect_code 2 cms --config remote.conf compact 2>err && grep "needs the role admin" err
'

test_expect_success 'two roles cannot share a token' '
    cp "$STACK/reader.token" "$STACK/writer.token" && test_expect_code 2 cms-logmgrd --check 2>err &&
    grep "are the same" err
'

# The stack's own folder may be closed to others, so they get a second name for its socket.
test_expect_success ROOT 'another user may log under their own uid, and search' '
    mkdir open && ln "$STACK/run/logmgrd.sock" open/ && output_is "$USER_ONLY" walk_as_nobody &&
    cms search --json -n 1 walked >record &&
    output_is "unix:nobody false $(id -u nobody)" jq -r "\"\(.origin) \(.trusted) \(.fields.uid)\"" record
'

test_expect_success ROOT 'roles go to a name, a uid, a group or everyone, and the highest counts' '
    set_access "readers = \"*\";" && output_is "$READER" walk_as_nobody &&
    set_access "readers = \"nobody\"; writers = \"@nogroup\";" && output_is "$WRITER" walk_as_nobody &&
    set_access "admins = \"$(id -u nobody)\";" && output_is "$ADMIN" walk_as_nobody &&
    set_access "readers = \"nobody\";" && output_is "$READER" walk_as_nobody &&
    set_access "admins = [ \"nobod\", \"@root\", \"@absent\" ];" && output_is "$USER_ONLY" walk_as_nobody
'

test_done
