#!/bin/sh
test_description='cms log, import and export: what goes in comes out, or the command says why not'
. "$(dirname "$0")/lib.sh"

# numbered_lines PROGRAM COUNT: a syslog file.
numbered_lines() {
    seq "$2" | sed "s/.*/Mar  1 10:00:00 n1 $1: line & of a file that is long enough to need several parts/"
}

test_expect_success 'a logged message is there at once, with all that was set' '
    start_stack &&
    cms log -p local3.err -t epilog -w n7 --type job.dirty --job 4127 --pid 9 \
        --field path=/a=b --field rack=12 -- scratch -not clean &&
    cms search --json -t epilog >record &&
    jq -c "[.facility, .severity, .host, .type, .job, .pid, .source, .fields, .message]" record >actual &&
    cat >expected <<-\EOF &&
	["local3","err","n7","job.dirty","4127","9","app",{"path":"/a=b","rack":"12"},"scratch -not clean"]
	EOF
    test_cmp expected actual
'

test_expect_success 'programs and types may be listed with commas, and may hold one' '
    cms log -t one --type a.x listed && cms log -t two --type b.y listed && cms log -t one,two listed && cms log listed &&
    count_is 3 listed -t one,two && count_is 2 listed -t "two, one" && count_is 2 listed --type "a.*,b.y"
'

test_expect_success 'a node set as the host is logged, with a warning' '
    cms log -w "n[1-3]" plural 2>err && grep "stored as the name of one host" err && count_is 1 plural
'

test_expect_success 'a step is stored under its job, and a PBS id stays whole' '
    for job in 100.0 100_3.batch 100.server; do cms log --job $job stepped || return; done &&
    cms log --job 101.0 --field step=mine stepped && echo "{\"message\":\"stepped\",\"job\":\"102.1\"}" | cms import - &&
    count_is 1 stepped --job 100.0 && count_is 1 stepped --job 102 && cms search stepped --json >stepped &&
    output_is "100/0 100_3/batch 100.server/ 101/mine 102/1" jq -rs "map(.job + \"/\" + .fields.step) | join(\" \")" stepped
'

test_expect_success 'bad options are named, and log nothing' '
    test_expect_code 2 cms log -p local3.loud refused 2>err && grep "unknown severity .loud" err &&
    test_expect_code 2 cms log --field novalue refused 2>err && grep "KEY=VALUE" err &&
    test_expect_code 2 cms log --timeout soon refused 2>err && grep soon err &&
    count_is 0 refused
'

test_expect_success 'lines keep every byte but a BOM and their ends' '
    printf "\357\273\277one\r\nnul \000 inside\n\377\376 not UTF-8\n\nlast" | cms log -t bytes &&
    printf "one\nnul \000 inside\n\377\376 not UTF-8\n\nlast\n" >expected &&
    cms search --raw -t bytes >actual && cmp expected actual
'

test_expect_success 'a line of 64 KiB is whole; a longer one is cut, flagged, and costs no other' '
    { head -c 65536 /dev/zero | tr "\0" a && echo && head -c 3000000 /dev/zero | tr "\0" b && echo &&
        echo after; } | cms log -t long &&
    cms search --json -t long | jq -c "[(.message | length), .fields.truncated]" >actual &&
    printf "%s\n" "[65536,null]" "[65536,\"true\"]" "[5,null]" >expected && test_cmp expected actual
'

test_expect_success 'lines are logged as they come' '
    mkfifo slow && in_background sh -c "exec cms log -t slow <slow" && logger=$! &&
    exec 9>slow && echo first >&9 && wait_until count_is 1 -t slow &&
    exec 9>&- && wait $logger
'

test_expect_success 'more than the buffer holds waits for a stopped manager, and arrives once' '
    seq 700 | sed "s/\$/ $(head -c 60000 /dev/zero | tr "\0" x)/" >big &&
    kill -s STOP "$(daemon_pid logmgrd)" &&
    in_background sh -c "exec cms log -t big --timeout 60s <big" && logger=$! &&
    wait_until awk "/^pos:/ { exit \$2 < 33000000 }" /proc/$logger/fdinfo/0
    filled=$? && kill -s CONT "$(daemon_pid logmgrd)" && test $filled = 0 && wait $logger &&
    cms search --raw -t big | cmp - big
'

test_expect_success 'a file imports alike when plain, gzipped twice over, piped or UTF-16' '
    numbered_lines plain 30000 >plain.log && cms import plain.log 2>err &&
    grep -x "cms import: 30,000 records from 1 file (syslog)" err &&
    cms search --raw -t plain >expected && output_is 30000 grep -c . expected &&
    numbered_lines packed 30000 >text && { head -c 100001 text | gzip && tail -c +100002 text | gzip; } >text.gz &&
    cms import - <text.gz && cms search --raw -t packed | cmp expected - &&
    numbered_lines wide 30000 | sed "s/\$/\r/" | head -c -2 | iconv -t UTF-16 >wide.log &&
    cms import wide.log && cms search --raw -t wide | cmp expected -
'

test_expect_success 'the year, zone and host of an import are used' '
    echo "Mar  1 10:00:00 n1 zoned: hello" | cms import --year 2020 --tz Asia/Tokyo - &&
    output_is 2020-03-01T01:00:00.000000Z sh -c "cms export -t zoned | jq -r .time" &&
    echo "[    1.500000] booted" | cms import --format dmesg -w n9 - && count_is 1 -w n9 booted &&
    test_expect_code 2 cms import --format bogus - </dev/null 2>err && grep bogus err
'

test_expect_success 'a cut .gz file says exactly how much was stored' '
    numbered_lines cut 30000 | gzip | head -c 40000 >cut.gz &&
    test_expect_code 2 cms import cut.gz plain.log 2>err &&
    stored=$(sed -n "s/.*cut short; its first \([0-9,]*\) lines were stored/\1/p" err | tr -d ,) &&
    test "$stored" -gt 0 && count_is "$stored" -t cut && count_is "$stored" -t cut "several parts" &&
    grep "stopped at file 1 of 2" err && count_is 30000 -t plain
'

test_expect_success 'nothing is imported unless every file can be read' '
    test_expect_code 2 cms import plain.log absent.log . 2>err &&
    grep "absent.log: No such file" err && grep "Is a directory" err && count_is 30000 -t plain
'

test_expect_success 'an endless line is cut, and costs no other' '
    { printf "Mar  1 10:00:00 n1 endless: " && head -c 20000000 /dev/zero | tr "\0" x && echo &&
        echo "Mar  1 10:00:01 n1 endless: after"; } | cms import - 2>err &&
    grep "1 cut for length" err && count_is 2 -t endless
'

test_expect_success 'an export reads back as the same records' '
    cms export -t epilog -t bytes -t long >export.jsonl && cms import export.jsonl &&
    cat export.jsonl export.jsonl | jq -c "del(.received)" | sort >expected &&
    cms export -t epilog -t bytes -t long | jq -c "del(.received)" | sort >actual && test_cmp expected actual
'

test_expect_success 'on TCP the token decides' '
    echo "client = { managers = [ \"localhost:$HTTP_PORT\" ]; token_file = \"my.token\"; };" >tcp.conf &&
    test_expect_code 2 cms log --config tcp.conf -t tcp no 2>err && grep my.token err &&
    echo wrong-wrong-wrong-wrong >my.token && test_expect_code 2 cms log --config tcp.conf -t tcp no &&
    cp "$STACK/token" my.token && cms log --config tcp.conf -t tcp yes &&
    output_is yes cms --config tcp.conf search --raw -t tcp
'

test_expect_success 'without a manager, log and import exit 2 after the timeout' '
    kill_daemon logmgrd &&
    test_expect_code 2 cms log --timeout 200ms lost 2>err && grep "1 record not yet safe: cannot reach" err &&
    test_expect_code 2 cms import --timeout 200ms plain.log 2>err && grep "none of it was stored" err
'

test_expect_success 'a manager that comes back within the timeout gets the record' '
    in_background cms log --timeout 60s -t patient hello && logger=$! &&
    resume_stack && wait $logger && count_is 1 -t patient
'

test_done
