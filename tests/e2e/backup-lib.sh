# shellcheck shell=sh
# backup-lib.sh - the commands of doc/backup.md, on the latest stack. Source it after lib.sh.

FIXTURES=$SOURCE_DIR/tests/fixtures
export FIXTURES

# documented HEADING [N]: prints the code under that heading, or only its Nth block.
documented() {
    awk -v heading="## $1" -v only="$2" '/^## / { is_wanted = $0 == heading; block = 0 }
        /^```/ { is_code = !is_code; block += is_code; next }
        is_wanted && is_code && (!only || block == only) { print; found = 1 }
        END { exit !found }' "$SOURCE_DIR/doc/backup.md"
}

# as_administrator COMMANDS [FOLDER]: with the page's variables and functions, and the backup in FOLDER.
as_administrator() (
    server=MariaDB socket=$STACK/db/mariadbd.sock
    case $CMS_TEST_DATABASE in
    mysql) server=MySQL PATH=$MYSQL_CLIENTS:$PATH ;;
    galera) socket=$GALERA/2.sock ;;
    esac
    documented "On $server" >commands && printf '%s\n' "$1" >>commands &&
        printf '[client]\nsocket=%s\nuser=root\n' "$socket" >login.cnf &&
        backup=$2 login=login.cnf database=cms journal=$STACK/journal triggers=$STACK/triggerd sh -eu commands
)

# as_documented HEADING FOLDER [N]
as_documented() {
    commands=$(documented "$1" "$3") && as_administrator "$commands" "$2"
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
