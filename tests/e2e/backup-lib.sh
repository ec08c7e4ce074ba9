# shellcheck shell=sh
# backup-lib.sh - the commands of doc/backup.md, on the latest stack. Source it after lib.sh.

FIXTURES=$SOURCE_DIR/tests/fixtures
export FIXTURES

# as_documented HEADING FOLDER: runs the commands under that heading, with the backup in FOLDER.
as_documented() {
    awk -v heading="## $1" '/^## / { is_wanted = $0 == heading } /^```/ { is_code = !is_code; next }
        is_wanted && is_code' "$SOURCE_DIR/doc/backup.md" >commands && test -s commands &&
        printf '[client]\nsocket=%s\nuser=%s\n' "$STACK/db/mariadbd.sock" "$(id -un)" >login.cnf &&
        backup=$2 login=login.cnf database=cms journal=$STACK/journal triggers=$STACK/triggerd sh -eu commands
}

# Leaves the database running.
stop_daemons() {
    for daemon in triggerd stated-1 logmgrd; do
        is_gone "$(daemon_pid $daemon)" || kill_daemon $daemon TERM || return
    done
}

# A fixture's rules, for the stack's trigger daemon.
start_stack_with_rules() {
    start_stack && cp "$1" "$STACK/fixture-rules.conf" && kill_daemon triggerd TERM &&
        cms up --dir "$STACK" --triggers "$STACK/fixture-rules.conf"
}
