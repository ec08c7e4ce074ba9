#!/bin/sh
test_description='a tail that is stopped for a minute misses nothing and repeats nothing'
. "$(dirname "$0")/../lib.sh"

# The length of the stop is what is tested, so here time passes on purpose.
test_expect_success 'stop a tail through 65 seconds of traffic' '
    start_stack && cms log 0 && in_background sh -c "exec cms tail --raw >got" && tail_pid=$! &&
    wait_until test -s got && kill -s STOP "$tail_pid" &&
    for second in $(seq 0 64); do
        seq $((second * 2000 + 1)) $((second * 2000 + 2000)) | cms log && sleep 1 || return
    done &&
    kill -s CONT "$tail_pid" && seq 0 130000 >want && wait_until cmp -s want got
'

test_done
