#!/bin/sh
test_description='cms search, tail, status and compact, as scripts and people meet them'
. "$(dirname "$0")/lib.sh"

ESC=$(printf '\033')
export ESC

# on_terminal COMMAND_LINE: prints what a terminal would get.
on_terminal() {
    TERM=xterm SHELL=/bin/sh script -qec "$1" /dev/null </dev/null
}

has_lines() {
    test "$(wc -l <"$2")" = "$1"
}

# Whether the pipe on standard input holds about the 64 KiB that it can.
pipe_is_full() {
    python3 -c 'import fcntl, sys, termios
sys.exit(int.from_bytes(fcntl.ioctl(0, termios.FIONREAD, bytes(4)), sys.byteorder) < 65000)'
}

test_expect_success 'the version needs no daemon' '
    cms --version | grep -x "cms [0-9.]*"
'

test_expect_success 'mistakes exit 2 and are named, with escapes as text' '
    test_expect_code 2 cms 2>err && grep Usage err &&
    test_expect_code 2 cms "se${ESC}[2J" 2>err && grep -F "se\x1b[2J" err &&
    test_expect_code 2 cms search --colour 2>err && grep -e --colour err &&
    test_expect_code 2 cms search --since 2>err && grep "needs a value" err &&
    test_expect_code 2 cms search --since=1h -oops 2>err && grep "unknown option .-o. (put --" err &&
    test_expect_code 2 cms search --count=3 2>err && grep "option .--count. takes no value" err &&
    test_expect_code 2 cms tail --cursor "" 2>err && grep "needs a file" err &&
    test_expect_code 2 cms search -n many 2>err && grep many err &&
    test_expect_code 2 cms search --count --by host 2>err && grep exclude err &&
    test_expect_code 2 cms search --config absent.conf 2>err && grep absent.conf err
'

test_expect_success 'a second value that would be dropped is refused, and so is a node set for a host' '
    for twice in "up --dir never --triggers a --triggers b" "up --dir never --inventory a --inv b" "log -w a --host b x" \
        "trigger test r --input a --input b" "node clear n1 --source admin --source agent" "import -w a -w b -" \
        "trace path t --tid 1 --tid 2" "import --tz UTC a --tz CET b" "import --year 2024 a --year 2025 b" \
        "nodes --silent 1h --silent 2h" "token create t --role reader --role admin"; do
        test_expect_code 2 cms $twice 2>err && grep "may be given only once" err || return
    done &&
    for command in import "trigger test" "trace summarize"; do
        test_expect_code 2 cms $command -w "n[1-3]" x 2>err && grep "not the name of one node" err || return
    done
'

test_expect_success 'load a few records' '
    start_stack && cat >few.log <<-EOF && cms import few.log && seq 20000 | cms log -t many
	<11>1 2020-03-01T10:00:00Z nid00001 kernel - - - link 1 down
	<11>1 2020-03-01T10:00:01Z nid00002 kernel - - - link 22 down
	<14>1 2020-03-01T10:00:02.25Z nid00002 sshd 812 - - a+b & 100% ${ESC}]0;title
	<12>1 2020-03-01T23:30:00Z nid00003 kernel - - - link 3 down
	EOF
'

test_expect_success 'exit statuses follow grep' '
    cms search link >out && has_lines 3 out &&
    test_expect_code 1 cms search absent >out && test_must_be_empty out &&
    test_expect_code 1 cms search --count absent >out && test "$(cat out)" = 0 &&
    test_expect_code 1 cms search --nodeset absent >out && test_must_be_empty out &&
    test_expect_code 1 cms search --nodeset --json absent >out && output_is "{\"count\":0,\"nodes\":\"\"}" cat out &&
    test_expect_code 2 cms search --word -e link 2>err && grep "is for texts" err &&
    test_expect_code 1 cms export absent &&
    test_expect_code 2 cms search -e "(" && test_expect_code 2 cms search --since never
'

test_expect_success 'each filter option reaches the manager' '
    count_is 3 -i LINK && count_is 0 --word lin && count_is 1 -e "k \d\d" && count_is 2 link --not 22 &&
    count_is 3 -w "nid[00001-00002]" && count_is 2 -p err && count_is 4 --facility user --source syslog &&
    count_is 0 --type t && count_is 0 --job 1 && count_is 0 --field a=b && count_is 1 "a+b & 100%" &&
    count_is 20000 --trusted -t many && count_is 0 --untrusted -t many &&
    count_is 3 link --until 2021-01-01 && count_is 0 link --until 2021-01-01 --received &&
    output_is "nid[00001-00003]" cms search --nodeset link && output_is "link 3 down" cms search --raw -n 1 link
'

test_expect_success 'text is in local time with escapes as text, and raw is exact' '
    TZ=Asia/Tokyo cms search -t sshd --since "2020-03-01 19:00" -C 1 >actual &&
    cat >expected <<-\EOF && test_cmp expected actual &&
	2020-03-01 19:00:01.000 nid00002 err kernel- link 22 down
	2020-03-01 19:00:02.250 nid00002 info sshd[812]: a+b & 100% \x1b]0;title
	EOF
    cms search --raw -t sshd | grep -F "${ESC}]0;title" &&
    cms log -t "p${ESC}[2J" -w "h${ESC}[2J" --pid "$ESC" "hostile$ESC" &&
    (for options in "" --json --nodeset "--by host,program" "--by program,pattern" --with-pattern; do
        cms search hostile $options >out && ! grep "$ESC" out || exit
    done)
'

test_expect_success 'repeats are shown, and raw has a line for each' '
    echo "{\"program\":\"again\",\"message\":\"same\",\"count\":1200}" | cms import --format export - &&
    cms search -t again | grep "same  (1,200 times)$" &&
    count_is 1200 -t again && cms search --raw -t again >out && has_lines 1200 out
'

test_expect_success 'groups are aligned, and patterns are one line' '
    TZ=Asia/Tokyo cms search --until 2021-01-01 --by day,program >actual &&
    cat >expected <<-\EOF && sort actual | test_cmp expected - &&
	1  2020-03-01  sshd    2020-03-01 19:00:02  2020-03-01 19:00:02  nid00002
	1  2020-03-02  kernel  2020-03-02 08:30:00  2020-03-02 08:30:00  nid00003
	2  2020-03-01  kernel  2020-03-01 19:00:00  2020-03-01 19:00:01  nid[00001-00002]
	EOF
    output_is "3x nid[00001-00003] link <*> down" cms search link --by pattern &&
    test_expect_code 1 cms search link --by pattern --new --since 2020-03-01T12:00:00Z &&
    output_is 3 sh -c "cms search link --by program --json | jq .count"
'

test_expect_success 'a closed pipe ends quietly, and a full disk is an error' '
    { cms search -t many 2>err; echo $? >status; } | head -n 1 && test_must_be_empty err && grep -x 0 status &&
    cms tail -n 1 -t many 2>err | head -n 1 && test_must_be_empty err &&
    (for command in "search link" "search --count" export tail status --help --version; do
        test_expect_code 2 cms $command >/dev/full 2>err && grep "No space left" err || exit
    done)
'

test_expect_success 'closed descriptors and an ignored SIGCHLD mislead no command' '
    (for command in "search link" tail "sql SELECT(1)"; do
        test_expect_code 2 cms $command >&- 2>err && grep "standard output: Bad file descriptor" err || exit
    done) &&
    test_expect_code 2 cms log <&- 2>err && grep "standard input: Bad file descriptor" err &&
    env --ignore-signal=CHLD cms up --triggers "$STACK/rules" && env --ignore-signal=CHLD cms sql "SELECT 1" &&
    test_expect_code 2 on_terminal "env --ignore-signal=CHLD PAGER=no-such-pager cms search link"
'

test_expect_success 'only a terminal gets colour, a header, a pager and progress' '
    PAGER="sed s/^/paged:/" && export PAGER &&
    on_terminal "cms search link" >out && grep "^paged:.*$ESC\[31merr" out &&
    on_terminal "NO_COLOR=1 cms search -t sshd" >out && grep ^paged: out && ! grep "$ESC" out &&
    on_terminal "cms search --no-pager --by host link" >out && grep "^COUNT  HOST" out &&
    on_terminal "cms search --json link" >out && ! grep -e paged -e "$ESC" out &&
    on_terminal "PAGER=true cms search -t many" >out && test_must_be_empty out &&
    test_expect_code 2 on_terminal "PAGER=no-such-pager cms search link" &&
    cms search link >out && ! grep -e paged -e "$ESC" out &&
    echo progress >one.log && on_terminal "cms import one.log" | grep "one.log: 100%"
'

test_expect_success 'a tail shows the last ten, then new records, without cursors' '
    in_background cms tail -t many --json >tail.json && tail_pid=$! && wait_until has_lines 10 tail.json &&
    cms log -t many new && wait_until has_lines 11 tail.json && kill $tail_pid &&
    { seq 19991 20000 && echo new; } >expected && jq -r .message tail.json | test_cmp expected - &&
    ! grep cursor tail.json
'

test_expect_success 'a tail ends at --until, with 1 if nothing matched' '
    output_is "link 1 down" cms tail --raw --until 2020-03-01T10:00:01Z &&
    test_expect_code 1 cms tail absent --until 1s
'

test_expect_success 'a tail stopped while its reader is stuck resumes exactly there' '
    mkfifo pipe && in_background sh -c "exec cms tail -t run --raw --cursor place >pipe" && tail_pid=$! &&
    exec 9<pipe && wait_until test -s place && seq 30000 | cms log -t run &&
    wait_until pipe_is_full <&9 && kill $tail_pid && test_expect_code 143 wait $tail_pid &&
    cat <&9 >seen && exec 9<&- && ! has_lines 30000 seen &&
    in_background cms tail -t run --raw --cursor place >>seen && tail_pid=$! &&
    wait_until has_lines 30000 seen && kill -s INT $tail_pid && test_expect_code 130 wait $tail_pid
'

test_expect_success 'it also misses and repeats nothing across a killed manager' '
    cms log -t run 30001 && in_background cms tail -t run --raw --cursor place >>seen 2>err && tail_pid=$! &&
    wait_until has_lines 30001 seen && kill_daemon logmgrd && resume_stack &&
    cms log -t run 30002 && wait_until grep -qx 30002 seen && kill $tail_pid &&
    seq 30002 | cmp - seen && has_lines 1 err && grep reconnecting err
'

test_expect_success 'a cursor file may be a link' '
    ln -s target linked && cms tail link --cursor linked --until 0s && test -L linked && test -s target
'

test_expect_success 'a cursor file that is something else, or cannot be written, is an error' '
    cp few.log other && test_expect_code 2 cms tail --cursor other && test_cmp few.log other &&
    echo nonsense >other && test_expect_code 2 cms tail --cursor other && grep -x nonsense other &&
    test_expect_code 2 cms tail --cursor absent/place 2>err && grep absent/place err
'

test_expect_success '--fold shows a lone line, and a storm as few lines that add up' '
    in_background cms tail -t storm --fold >folded && tail_pid=$! &&
    cms log -t storm all quiet && wait_until grep "storm: all quiet" folded &&
    seq 5000 | awk "{ printf \"Mar  1 10:00:00 nid%05d storm: write to %d failed\n\", \$1 % 812 + 1, \$1 }" |
        cms import - &&
    wait_until output_is 5000 awk "/x nid/ { sub(/,/, \"\"); sum += \$1 } END { print sum }" folded &&
    kill $tail_pid && grep -F "x nid[00001-00812] write to <*> failed" folded
'

test_expect_success 'in JSON, equal messages have their pattern and their text' '
    yes "disk 5 failed" | head -n 3 | cms log -t equal && cms tail -t equal --fold --json --until 0s >folded &&
    output_is "disk <*> failed|disk 5 failed|3" jq -r "[.pattern, .message, .count] | join(\"|\")" folded
'

test_expect_success 'compact and status report' '
    cms compact | grep "blocks in .* before, .* now" && count_is 20001 -t many &&
    cms status >out && grep "^logmgrd at unix:.*: ok" out && grep "input  *relp" out &&
    grep "^stated at unix:.*stated-1.sock: ok" out && cms status --json >out &&
    output_is "logmgrd true,stated true,triggerd true," jq -j ".daemon, \" \", .reachable, \",\"" out
'

test_expect_success 'a frozen manager is an error, and Ctrl-C ends the wait for it' '
    kill -s STOP "$(daemon_pid logmgrd)" && test_when_finished "kill -s CONT $(daemon_pid logmgrd)" &&
    test_expect_code 2 cms search --timeout 300ms link 2>err && grep "no answer for" err &&
    test_expect_code 130 timeout --preserve-status -s INT 0.3 cms search --timeout 1h link
'

test_expect_success 'with the database away a search is an error, and status says what it knows' '
    kill_daemon mariadbd && test_expect_code 2 cms search --count link >out && test_must_be_empty out &&
    wait_until status_is .store.connected false &&
    test_expect_code 2 cms tail absent --until 0s 2>err && grep "nothing was found, but" err &&
    test_expect_code 2 cms status >out && grep "DATABASE AWAY" out && grep journal out
'

test_expect_success 'with the manager away every command says so' '
    kill_daemon logmgrd &&
    (for command in search export tail compact status "status --json"; do
        test_expect_code 2 cms $command >out 2>&1 && grep "cannot reach the log manager at unix:" out || exit
    done)
'

test_done
