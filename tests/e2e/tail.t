#!/bin/sh
test_description='a tail misses nothing and repeats nothing'
. "$(dirname "$0")/lib.sh"

has_lines() {
    test "$(wc -l <"$2")" -ge "$1"
}

shows_all() {
    seq "$1" "$2" >want && wait_until has_lines $(($2 - $1 + 1)) "$3" && test_cmp want "$3"
}

test_expect_success 'it starts with the last ten, and goes on from there' '
    start_stack && seq 1 25 | cms log -t n &&
    in_background sh -c "exec cms tail --raw -t n >live 2>live.err" && tail_pid=$! && echo "$tail_pid" >tail.pid &&
    shows_all 16 25 live && seq 26 30 | cms log -t n && shows_all 16 30 live
'

test_expect_success 'tails that start during a burst lose nothing at the seam' '
    in_background sh -c "for i in \$(seq 0 59); do seq \$((i * 500 + 1)) \$((i * 500 + 500)) | cms log -t seam; done" &&
    for i in 1 2 3; do
        wait_until sh -c "test \$(cms search --count -t seam) -ge $((i * 3000))" &&
        in_background sh -c "exec cms tail --raw -n 100000 -t seam >seam$i 2>/dev/null" || return
    done &&
    shows_all 1 30000 seam1 && shows_all 1 30000 seam2 && shows_all 1 30000 seam3
'

test_expect_success 'a tail that is stopped through a burst catches up' '
    kill -s STOP "$(cat tail.pid)" && seq 31 100000 | cms log --timeout 60s -t n && count_is 100000 -t n &&
    kill -s CONT "$(cat tail.pid)" && shows_all 16 100000 live
'

test_expect_success 'it reconnects when the manager is killed in a burst' '
    in_background sh -c "seq 100001 160000 | cms log --timeout 60s -t n" && wait_until has_lines 100100 live &&
    kill_daemon logmgrd && resume_stack && shows_all 16 160000 live
'

test_expect_success 'a cursor file resumes where the last tail stopped' '
    follow() { in_background sh -c "exec cms tail --raw -t c --cursor saved >>resumed"; } &&
    seq 1 3 | cms log -t c && follow && first=$! && shows_all 1 3 resumed && wait_until test -s saved &&
    kill "$first" && wait_until is_gone "$first" &&
    seq 4 50 | cms log -t c && restart_manager && follow && shows_all 1 50 resumed
'

test_expect_success 'a tail sees each repeat that storage folds' '
    in_background sh -c "exec cms tail --json -t same >repeats" && cms log -t same first &&
    wait_until has_lines 1 repeats && yes again | head -n 20 | cms log -t same && wait_until has_lines 21 repeats &&
    output_is 1 sh -c "jq .count repeats | sort -u"
'

test_expect_success 'with the database away it warns, and starts from the journal' '
    kill_daemon mariadbd && seq 51 55 | cms log -t c &&
    in_background sh -c "exec cms tail --raw -t c >away 2>away.err" && shows_all 46 55 away &&
    grep "journal alone" away.err && seq 56 60 | cms log -t c && shows_all 46 60 away && resume_stack
'

test_expect_success 'a cursor from another journal gets a gap, and a bad one an error' '
    api "/v1/tail?cursor=0000000000000001-0000000000000001&program=none&until=@1" >answer &&
    output_is "the cursor is from another journal" sh -c "head -n 1 answer | jq -r .gap" &&
    api "/v1/tail?cursor=junk" | grep "not a cursor"
'

test_done
