#!/bin/sh
test_description='with two managers, cms-triggerd logs each firing once, and a dead manager holds back no later one'
. "$(dirname "$0")/../lib.sh"

echo 'triggers = ( { name = "each"; match = { program = "each"; }; limit = { count = 99; within = "1h"; }; } );' >rules.conf

answers() {
    curl -sS --unix-socket "$1.sock" http://cms/v1/status | jq -e "$2"
}

start_other() {
    in_background env FAULTY_DISK="$PWD/disk" LD_PRELOAD="$BUILD_DIR/tests/chaos/faulty-disk.so" \
        ASAN_OPTIONS="$ASAN_OPTIONS:verify_asan_link_order=0" cms-logmgrd --config other.conf 2>>other.log &&
        echo $! >other.pid && wait_until answers other .store.connected
}

# start_rules MANAGERS: those that come before the stack's own.
start_rules() {
    cat >rules-daemon.conf <<END
client = { managers = [ $1 "unix:$STACK/run/logmgrd.sock" ]; };
triggerd = { listen = "unix:rules.sock"; rules = "rules.conf"; state_dir = "rules-state"; user = "$(id -un)"; };
END
    in_background cms-triggerd --config rules-daemon.conf 2>>rules.log && echo $! >rules.pid && wait_until answers rules .triggers
}

start_with_both() {
    start_rules '"unix:other.sock",'
}

crash() {
    kill -s KILL "$(cat "$1.pid")" && wait_until is_gone "$(cat "$1.pid")"
}

# fired COUNT MESSAGE
fired() {
    count_is "$1" --config rules-daemon.conf --type trigger.fired "each: $2"
}

# The other manager writes the firing's record and dies before it answers.
leave_in_doubt() {
    ln -s "$(pwd -P)/other-journal" disk/stalled && cms log -t each "$1" && wait_until grep -r "each: $1" other-journal &&
        crash other && rm disk/stalled
}

all_is_logged() {
    wait_until answers rules ".ok and .triggers.unlogged == 0"
}

test_expect_success 'a firing goes to the second manager while the first is down' '
    start_stack && kill_daemon triggerd TERM && mkdir disk && cat >other.conf <<-END &&
	database = { socket = "$STACK/db/mariadbd.sock"; user = "root"; };
	logmgr = { listen = [ "unix:other.sock" ]; journal = { dir = "other-journal"; }; };
	END
    start_with_both && cms log -t each one && wait_until fired 1 one
'

test_expect_success 'a batch in doubt waits for its manager, and later ones do not' '
    start_other && kill "$(cat rules.pid)" && wait_until is_gone "$(cat rules.pid)" && start_with_both && all_is_logged &&
    leave_in_doubt two && cms log -t each three && wait_until fired 1 three &&
    wait_until answers rules ".triggers.unlogged == 1 and any(.problems[]; test(\"logging\"))"
'

test_expect_success 'it still waits after a crash, and is then logged once' '
    crash rules && start_with_both && cms log -t each four && wait_until fired 1 four &&
    start_other && all_is_logged && fired 1 two && fired 4 ""
'

test_expect_success 'it goes to another once its manager is no longer listed' '
    kill "$(cat rules.pid)" && wait_until is_gone "$(cat rules.pid)" && start_with_both && all_is_logged &&
    leave_in_doubt five && crash rules && start_rules "" && all_is_logged && fired 1 five
'

test_done
