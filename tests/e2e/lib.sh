# shellcheck shell=sh
# lib.sh - what every end-to-end test sources: sharness, a private stack and ways to wait for it.
#
#   #!/bin/sh
#   test_description='a logged line can be found'
#   . "$(dirname "$0")/lib.sh"
#   test_expect_success 'log and search' 'start_stack && cms log hello && count_is 1 hello'
#   test_done
#
# Run a test by its path, from any folder. -v shows its commands, -i stops it at the first failure and -d
# keeps its scratch folder, which is the working directory and $HOME. $CMS_BUILD names another build folder.
#
# Variables: SOURCE_DIR, BUILD_DIR, SHARED_DATA; after start_stack, STACK, CMS_CONFIG and the ports.
# Prerequisites: ROOT, SHARED_DATA. servers/lib.sh runs a test on Galera or MySQL.

SOURCE_DIR=$(cd -P "$(dirname "$0")" && while ! test -f Makefile && test "$PWD" != /; do cd ..; done && pwd)
BUILD_DIR=${CMS_BUILD:-$SOURCE_DIR/build}
SHARED_DATA=$SOURCE_DIR/../shared/data
PATH=$BUILD_DIR/bin:$BUILD_DIR/tests/tools:$BUILD_DIR/rsyslog/bin:$PATH:/usr/sbin:/sbin
export SOURCE_DIR BUILD_DIR SHARED_DATA PATH PYTHONDONTWRITEBYTECODE=1
unset CMS_CONFIG CMS_CLOCK_FILE XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_RUNTIME_DIR
unset http_proxy https_proxy all_proxy ALL_PROXY MAKEFLAGS MAKELEVEL MFLAGS

# Other users may pass through the scratch folder, so that a test can act as one of them.
umask 022
scratch=$(mktemp -d "${TMPDIR:-/tmp}/cms-test.XXXXXX") && chmod 755 "$scratch" || exit 1
SHARNESS_TEST_SRCDIR=$SOURCE_DIR/tests/e2e
SHARNESS_TEST_DIRECTORY=$scratch
SHARNESS_BUILD_DIRECTORY=$BUILD_DIR/bin
export SHARNESS_TEST_SRCDIR SHARNESS_TEST_DIRECTORY SHARNESS_BUILD_DIRECTORY
# shellcheck source=/dev/null
. /usr/share/sharness/sharness.sh

# Sharness deletes its folder as soon as the tests pass, but our daemons have to stop first.
remove_trash=
mv "$SHARNESS_TRASH_DIRECTORY" "$scratch/home" && cd -P "$scratch/home" || exit 1
SHARNESS_TRASH_DIRECTORY=$PWD HOME=$PWD

test "$(id -u)" != 0 || test_set_prereq ROOT
test ! -d "$SHARED_DATA" || test_set_prereq SHARED_DATA

# --- Processes and waiting

# wait_until [SECONDS] COMMAND...: repeats the command until it succeeds, for 30 seconds unless told.
wait_until() {
    wait_seconds=30
    case $1 in [0-9]*) wait_seconds=$1 && shift ;; esac
    wait_deadline=$(($(date +%s) + wait_seconds))
    until "$@" 2>"$scratch/wait.err"; do
        if test "$(date +%s)" -gt "$wait_deadline"; then
            cat "$scratch/wait.err" >&2
            echo "gave up after $wait_seconds s on: $*" >&2
            return 1
        fi
        sleep 0.05
    done
}

# is_gone PID: the process has ended, even if nobody has reaped it.
is_gone() {
    ! grep -qs '^State:.[^ZX]' /proc/"$1"/task/*/status
}

# in_background COMMAND...: starts it, leaves its pid in $!, and kills it when the script ends.
in_background() {
    "$@" 5>&- 6<&- &
    echo $! >>"$scratch/children"
}

# as_nobody COMMAND...: needs ROOT. The user nobody may be unable to reach the build folder.
as_nobody() {
    setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"
}

# Prints a port that is free for TCP and UDP, below those that the kernel gives to outgoing connections.
# Tests run side by side and stop their daemons, so each port is also claimed, by a link to the scratch folder.
port_claims=${TMPDIR:-/tmp}/cms-test-ports.$(id -u)
free_port() {
    mkdir -p "$port_claims" || return
    for port in $(shuf -i 10000-19999 -n 100); do
        if test -z "$(ss -Hatun "sport = :$port")" && ln -sT "$scratch" "$port_claims/$port" 2>/dev/null; then
            echo "$port"
            return
        fi
    done
    return 1
}

# is_listening PORT: on TCP or UDP.
is_listening() {
    test -n "$(ss -Hltun "sport = :$1")"
}

# --- The stack

# start_stack [DIR]: a new stack, by default in ./stack. The functions below act on the latest one.
# shellcheck disable=SC2120
start_stack() {
    test "$CMS_TEST_DATABASE" != galera || start_galera || return
    STACK=$(realpath -m "${1:-stack}") && CMS_CONFIG=$STACK/cms.conf &&
        SYSLOG_PORT=$(free_port) && RELP_PORT=$(free_port) && HTTP_PORT=$(free_port) &&
        export STACK CMS_CONFIG SYSLOG_PORT RELP_PORT HTTP_PORT &&
        cms up --dir "$STACK" --syslog-port "$SYSLOG_PORT" --relp-port "$RELP_PORT" --http-port "$HTTP_PORT"
}

# Starts whichever daemons of the stack are not running.
resume_stack() {
    cms up --dir "$STACK"
}

# daemon_pid mariadbd|logmgrd|triggerd|stated-N
daemon_pid() {
    cat "$STACK/run/$1.pid"
}

# kill_daemon mariadbd|logmgrd|triggerd|stated-N [SIGNAL]: sends KILL unless told, and waits until the daemon has ended.
kill_daemon() {
    killed_pid=$(daemon_pid "$1") && kill -s "${2:-KILL}" "$killed_pid" && wait_until is_gone "$killed_pid"
}

# Stops the daemons that search and tail the manager, so that its counts are the test's own.
stop_followers() {
    for follower in "$STACK"/run/stated-*.pid "$STACK"/run/triggerd.pid; do
        test ! -f "$follower" || kill_daemon "$(basename "$follower" .pid)" TERM || return
    done
}

restart_manager() {
    kill_daemon logmgrd TERM && resume_stack
}

# Sends SIGHUP, and waits until the manager's log, $STACK/log/logmgrd.log, says what came of it.
reload_manager() {
    reloads_before=$(grep -ci reload "$STACK/log/logmgrd.log")
    kill -s HUP "$(daemon_pid logmgrd)" && wait_until has_reloaded
}

has_reloaded() {
    test "$(grep -ci reload "$STACK/log/logmgrd.log")" -gt "$reloads_before"
}

# edit_config AWK_PROGRAM [ARGUMENT]...: the program finds its arguments in ENVIRON["A"], "B" and "C".
edit_config() {
    A=$2 B=$3 C=$4 awk "$1" "$CMS_CONFIG" >"$scratch/edited" && cat "$scratch/edited" >"$CMS_CONFIG"
}

# add_input 'type = "tcp"; port = 1234;': it comes first in the list. Then reload or restart the manager.
add_input() {
    edit_config '{ print } /^ *inputs = \($/ { print "    { " ENVIRON["A"] " },"; found = 1 }
        END { exit !found }' "$1"
}

# set_setting GROUP KEY VALUE, as in: set_setting journal max_size '"1M"'. Then reload or restart.
set_setting() {
    edit_config '/^ *};/ { inside = 0 }
        !(inside && $1 == ENVIRON["B"]) { print }
        $1 == ENVIRON["A"] && $NF == "{" { print "    " ENVIRON["B"] " = " ENVIRON["C"] ";"; inside = found = 1 }
        END { exit !found }' "$@"
}

# set_clock TIME: from now on it is TIME, as date -d reads it, and the clock runs on from there.
# Call it before start_stack for the first time, since the daemons inherit CMS_CLOCK_FILE.
set_clock() {
    export CMS_CLOCK_FILE="$scratch/clock"
    clock_target=$(date -d "$1" +%s) &&
        echo $((clock_target - $(date +%s))) >"$CMS_CLOCK_FILE.new" &&
        mv "$CMS_CLOCK_FILE.new" "$CMS_CLOCK_FILE"
}

# --- Checks. Each says what it saw when it fails, and suits wait_until.

# output_is TEXT COMMAND...: the command prints exactly TEXT, and exits with 0 or 1 (nothing found).
output_is() {
    expected_output=$1 && shift
    actual_output=$("$@") || test $? = 1 || return
    test "$actual_output" = "$expected_output" || {
        printf '%s\nprinted: %s\nexpected: %s\n' "$*" "$actual_output" "$expected_output" >&2
        return 1
    }
}

# count_is N [FILTER]...
count_is() {
    expected_count=$1 && shift
    output_is "$expected_count" cms search --count "$@"
}

# status_is JQ_PATH VALUE, as in: status_is .intake.dropped 0. It holds for a manager with problems too.
status_is() {
    output_is "$2" status_value "$1"
}

status_value() {
    api /v1/status | jq -r "$1"
}

# api PATH [CURL_OPTION]...: asks the manager on its Unix socket.
api() {
    api_path=$1 && shift
    curl -sS --unix-socket "$STACK/run/logmgrd.sock" "$@" "http://cms$api_path"
}

# --- The end, however it comes

kill_children() {
    test -f "$scratch/children" || return 0
    while read -r child; do
        if grep -qs "^PPid:.$$\$" "/proc/$child/status"; then kill -s KILL "$child"; fi
    done <"$scratch/children"
}

# Stops every stack under the scratch folder, whoever started it.
stop_stacks() {
    find "$scratch" -name my.cnf -execdir "$BUILD_DIR/bin/cms" down --dir . \; >/dev/null
}

show_daemon_logs() {
    test -z "$STACK" || tail -n 15 "$STACK"/log/logmgrd.log 2>/dev/null | sed 's/^/# logmgrd: /' >&2
}

finish() {
    exit_status=$?
    trap '' HUP INT TERM PIPE
    cd / || exit 1
    kill_children
    test "$exit_status" = 0 || show_daemon_logs
    PATH=/usr/bin:/bin stop_stacks
    if test -n "${debug:-}"; then echo "# kept $scratch" >&2; else rm -rf "$scratch"; fi
    find "$port_claims" -xtype l -delete 2>/dev/null
    (exit "$exit_status")
    die
}
trap finish EXIT
trap 'exit 1' HUP INT TERM PIPE

# shellcheck source=servers/lib.sh
. "$SOURCE_DIR/tests/e2e/servers/lib.sh"
