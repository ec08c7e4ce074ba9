#!/bin/sh
test_description='two managers share a database: searches, tails and triggers see both'
. "$(dirname "$0")/lib.sh"

# client FILE ADDRESS...
client() {
    file=$1 && shift && echo "client = { managers = [ $(printf '"unix:%s"\n' "$@" | paste -sd,) ]; };" >"$file"
}

# start_second [VARIABLE=VALUE]...
# shellcheck disable=SC2120
start_second() {
    in_background env "$@" cms-logmgrd --config second.conf 2>>second.log && second=$! &&
        wait_until output_is 0 cms --config b.conf search --count -t none
}

stop_second() {
    kill "$second" && wait_until is_gone "$second"
}

second_has_tails() {
    curl -sS --unix-socket b.sock http://cms/v1/status | jq -e ".. | .tails? // empty | . == $1"
}

# log a|b MESSAGE
log() {
    cms --config "$1.conf" log -t both "$2"
}

# has_lines FILE WORD...: in any order.
has_lines() {
    file=$1 && shift && output_is "$(printf '%s\n' "$@" | sort)" sort "$file"
}

# start_tail OUTPUT [OPTION]...
start_tail() {
    output=$1 && shift && in_background cms tail -t both --raw "$@" >"$output" 2>"$output.err" && tail_pid=$!
}

stop_tail() {
    kill "$tail_pid" && wait_until is_gone "$tail_pid"
}

test_expect_success 'start two managers, and list both' '
    start_stack && A=$STACK/run/logmgrd.sock B=$PWD/b.sock && client a.conf "$A" && client b.conf "$B" &&
    cat >second.conf <<-END &&
	database = { socket = "$STACK/db/mariadbd.sock"; user = "root"; };
	logmgr = { listen = [ "unix:$B" ]; journal = { dir = "second-journal"; }; };
	END
    start_second && set_setting client managers "[ \"unix:$A\", \"unix:$B\" ]"
'

test_expect_success 'a search sees at once what either has acknowledged' '
    log a a1 && log b b1 && count_is 2 -t both && log b b2 && count_is 3 -t both && log b b3 && count_is 4 -t both
'

test_expect_success 'a tail starts with the last of both, and misses and repeats none that follow' '
    log b b4 && log a a2 && start_tail out -n 100 --cursor place && log b b5 && log a a3 &&
    wait_until has_lines out a1 a2 a3 b1 b2 b3 b4 b5 && stop_tail && test_must_be_empty out.err
'

test_expect_success 'its cursor has a place for each, in whichever order they are listed' '
    log a a4 && log b b6 && client turned.conf "$B" "$A" &&
    output_is "a4 b6" sh -c "cms --config turned.conf tail -t both --raw --cursor place --until 0s | sort | xargs"
'

test_expect_success 'one that is down is warned of, and caught up with when it is back' '
    log b b7 && stop_second && log a a5 && cms search -t both b7 2>err && grep "may be missing.*b.sock" err &&
    test_expect_code 2 cms search -t both absent 2>err && grep "nothing was found, but" err &&
    start_tail out --cursor place --config turned.conf && wait_until has_lines out a5 &&
    wait_until grep "b.sock.*reconnecting" out.err &&
    start_second && log b b8 && wait_until has_lines out a5 b7 b8 && stop_tail
'

test_expect_success 'also if it is down when a new tail starts' '
    stop_second && start_tail out -n 1 && wait_until grep reconnecting out.err &&
    start_second && log b b9 && wait_until has_lines out b8 b9 && stop_tail
'

test_expect_success 'a burst to both keeps the order of each' '
    count_is 1 b9 && start_tail out -n 1 && wait_until has_lines out b9 && seq -f a-%g 5000 >a && seq -f b-%g 5000 >b &&
    in_background sh -c "cms --config a.conf log -t both <a" && cms --config b.conf log -t both <b && wait $! &&
    wait_until output_is 10000 grep -c -e - out && stop_tail && grep a- out | cmp a - && grep b- out | cmp b -
'

test_expect_success 'one manager under two addresses is followed once' '
    ln -s b.sock alias.sock && client twice.conf "$B" "$PWD/alias.sock" && log b b10 &&
    start_tail out -n 1 --config twice.conf && wait_until second_has_tails 1 && log b b11 && log b b12 &&
    wait_until has_lines out b10 b11 b12 && stop_tail
'

test_expect_success 'a batch that one has written and cannot sync does not go to the other as well' '
    stop_second && mkdir disk && start_second FAULTY_DISK="$PWD/disk" LD_PRELOAD="$BUILD_DIR/tests/chaos/faulty-disk.so" \
        ASAN_OPTIONS="$ASAN_OPTIONS:verify_asan_link_order=0" &&
    ln -s "$(pwd -P)/second-journal" disk/failing && in_background cms --config turned.conf log -t unsynced once && sender=$! &&
    wait_until grep "cannot sync" second.log && rm disk/failing && wait "$sender" && wait_until grep "syncing: working again" second.log &&
    count_is 1 -t unsynced
'

test_expect_success 'with none running, a tail is an error' '
    client none.conf "$PWD/x.sock" "$PWD/y.sock" && test_expect_code 2 cms --config none.conf tail &&
    test_expect_code 2 cms --config none.conf tail --cursor place 2>err && grep "none of the 2 managers" err
'

test_expect_success 'a rule counts the records of both' '
    cat >rules.conf <<-END &&
	triggers = ( { name = "pair"; match = { program = "both"; text = "counted"; };
	    threshold = { count = 2; within = "1h"; }; actions = ( { exec = [ "/bin/touch", "$PWD/fired" ]; } ); } );
	END
    kill_daemon triggerd TERM && cms up --triggers rules.conf && wait_until second_has_tails 1 &&
    log a counted && log b counted && wait_until test -e fired
'

test_done
