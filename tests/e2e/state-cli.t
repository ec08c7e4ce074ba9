#!/bin/sh
test_description='cms nodes, node, jobs, job and reservations, as scripts and people meet them'
. "$(dirname "$0")/lib.sh"

ESC=$(printf '\033')
export ESC

# nodes_in STATE NODESET [OPTION]...
nodes_in() {
    state=$1 nodes=$2 && shift 2
    output_is "$nodes" cms nodes --state "$state" --nodeset "$@"
}

mirrors_are() {
    output_is "$1" sh -c "cd '$STACK/run' && echo stated-*.pid" &&
        output_is "$2" sh -c "cms status | grep -c '^stated at .*: ok'"
}

test_expect_success 'mistakes need no daemon' '
    (for name in show history watch set clear note import; do cms node $name --help | grep ^Example || exit; done) &&
    test_expect_code 2 cms node drain n1 2>err && grep "unknown command .drain" err &&
    test_expect_code 2 cms node set n1 2>err && grep "^cms node set: give --state" err &&
    test_expect_code 2 cms node set n1 --attr rack 2>err && grep KEY=VALUE err &&
    test_expect_code 2 cms node set n1 --reason bad DIMM 2>err && grep "quote a reason" err &&
    test_expect_code 2 cms nodes --silent soon 2>err && grep soon err &&
    test_expect_code 2 cms up --dir x --mirrors 0 && test_expect_code 2 cms up --dir x --inventory absent.csv 2>err &&
    grep absent.csv err && ! test -e x
'

test_expect_success 'an empty inventory is nothing found' '
    start_stack && test_expect_code 1 cms nodes && test_expect_code 1 cms jobs &&
    test_expect_code 1 cms reservations && output_is 0 cms nodes --count &&
    test_expect_code 2 cms nodes --type "" 2>err && grep "type is empty" err
'

test_expect_success 'up imports an inventory, and applies and saves the number of mirrors' '
    seq 0 191 | awk "BEGIN { print \"name,cname,type\" }
        { printf \"nid%05d,c0-0c%ds%dn%d,compute\\n\", \$1, \$1 / 64, \$1 / 4 % 16, \$1 % 4 }" >nodes.csv &&
    edit_config "{ print } /name = \"1\"/ { print \"    # my note: ( [ \\\"\" }" && cp "$CMS_CONFIG" one.conf &&
    cms up --mirrors 3 --inventory nodes.csv | grep "192 new" &&
    mirrors_are "stated-1.pid stated-2.pid stated-3.pid" 3 && third=$(daemon_pid stated-3) &&
    cms up --mirrors 1 && is_gone "$third" && test_cmp one.conf "$CMS_CONFIG" &&
    cms up --mirrors 2 && cms up && mirrors_are "stated-1.pid stated-2.pid" 2
'

test_expect_success 'an import reads gzip from a pipe, and a bad file is named' '
    printf "name,type\nlogin1,login\n" | gzip | cms node import - | grep "1 new" &&
    nodes_in unknown login1 --type login &&
    printf "name,nid\nlogin2,many\n" >bad.csv && test_expect_code 2 cms node import bad.csv 2>err &&
    grep "bad.csv: .*2" err && output_is 193 cms nodes --count
'

test_expect_success 'nodes says what is down and why, the worst first, and a reason stays text' '
    cms node set c0-0 --state up | grep -x "Changed 192 nodes." && before=$(date +%s.%6N) &&
    cms node set c0-0c0s4n1 --state drain --reason "bad ${ESC}[2JDIMM" --attr rack=12 &&
    cms node set c0-0c1 --state down --source agent --reason "no power" &&
    cms nodes >out && cat out && head -n 1 out | grep -x "193 nodes: 64 down, 1 drain, 127 up, 1 unknown" &&
    sed -n 4p out | grep "^down  *64 .*(agent)  *nid\[00064-00127\]  *no power$" &&
    sed -n 5p out | grep -F "bad \x1b[2JDIMM" &&
    nodes_in down,drain "nid[00017,00064-00127]" && nodes_in up "nid[00000-00191]" --at "@$before" &&
    test_expect_code 1 cms nodes --state maint --nodeset && test_expect_code 2 cms nodes --state dwon &&
    cms nodes --json c0-0c0s4 >out && output_is "updrainupup" jq -j .state out
'

test_expect_success 'set says when it is overridden, and clear lets the rest decide' '
    cms node set "nid[00063-00065]" --state suspect --reason slow 2>err &&
    grep -F "nid[00064-00065]: still down" err && grep "agent.*no power" err &&
    cms node show nid00064 >out && grep "agent says down: no power" out && grep "admin says suspect: slow" out &&
    cms node clear c0-0c1 --source agent 2>err && grep "now suspect, by the opinion of admin" err &&
    nodes_in suspect "nid[00063-00065]" &&
    test_expect_code 2 cms node set nid00001 --attr cabinet=R9 2>err && grep "placed by .cms node import" err &&
    test_expect_code 2 cms node set nid00001,absent --state down 2>err && grep absent err && nodes_in down ""
'

test_expect_success 'show and history tell a node, its notes and its past' '
    cms node note nid00017 ticket 4471 && cms node show C0-0C0S4N1 >out && cat out &&
    grep "place  *cabinet c0-0, chassis c0-0c0, slot c0-0c0s4" out && grep "rack  *12" out &&
    cms node history c0-0c0s4 >out && cat out && grep "nid\[00016-00019\]  *unknown -> up" out &&
    grep "nid00017  *up -> drain" out && tail -n 1 out | grep "note: ticket 4471" &&
    cms node history -w c0-0c0s4 | test_cmp out - && cms node show -w nid17 | grep -x nid00017 &&
    test_expect_code 1 cms node show absent 2>err && grep absent err
'

test_expect_success 'the log knows places and states, and who has gone quiet' '
    cms log -w c0-0c0s4n1 -t probe "last words" && cms log -w nid00100 -t probe fine &&
    cms search -t probe --node-state drain >out && output_is 1 grep -c . out && grep " nid00017/c0-0c0s4n1 " out &&
    cms search -t probe --by chassis | grep "^1  c0-0c1 " &&
    cms nodes --silent 1h -w c0-0c0s4 >out && grep "^nid00016/.* never$" out && ! grep nid00017 out &&
    output_is "nid[00016,00018-00019]" cms nodes --silent 1h -w c0-0c0s4 --nodeset &&
    wait_until cms nodes --silent 1s --state drain >out && grep "probe  *last words" out
'

test_expect_success 'jobs shows an import at once, and job tells how one ended' '
    day=$(date -u -d yesterday +%F) && cat >sacct <<-END && cat >messages <<-END &&
	JobID|JobName|User|Account|State|ExitCode|Start|End|NodeList
	4127|ocean|u20017|geo|FAILED|3:0|${day}T07:00:00|${day}T07:30:00|nid[00001-00064]
	4128|wave|u20018|geo|COMPLETED|0:0|${day}T07:10:00|${day}T07:40:00|nid00065
	END
	<3>1 ${day}T07:29:00Z nid00017 kernel - - - Out of memory: Killed process 48102 (python3) total-vm:9kB
	<3>1 ${day}T07:28:00Z nid00065 kernel - - - Out of memory: Killed process 7 (neighbour) total-vm:9kB
	END
    cms import sacct messages && cms jobs --user u20017 >out && cat out &&
    grep "^4127  *u20017  *ocean  *FAILED  *3  $day 07:00:00  *30m  nid\[00001-00064\]$" out &&
    cms jobs -w c0-0c1s0n1 --json >out && output_is 4128 jq -r .id out &&
    cms job 4127 >out && cat out && grep "^Job 4127 (ocean): FAILED, exit code 3" out &&
    grep "^=> .* +29m  hardware  *nid00017 " out && tail -n 1 out | grep "python3) total-vm:9kB$" &&
    grep "+30m  job  *-  *ended: FAILED, exit code 3$" out && ! grep neighbour out && test_expect_code 1 cms job 999 2>err && grep 999 err
'

test_expect_success 'reservations are listed' '
    cms log --type reservation.start --field scheduler=slurm --field reservation=maint1 --field users=root \
        --field "nodes=nid[00001-00008]" --field "start=$(date -u +%FT%TZ)" made &&
    wait_until cms reservations >out && grep "^maint1  *slurm .* root  *nid\[00001-00008\]$" out
'

has_watched() {
    cms node note nid00000 "are you there" && test -s watched
}

test_expect_success 'a watch ends when its reader has left, without a further change' '
    mkfifo changes && in_background sh -c "exec cms node watch >changes" && watch_pid=$! &&
    in_background sh -c "exec cat changes >watched" && reader_pid=$! && wait_until has_watched &&
    cms node note nid00000 "the last word" && wait_until grep "the last word" watched &&
    kill $reader_pid && wait_until is_gone $watch_pid && wait $watch_pid && rm watched
'

test_expect_success 'reads, changes and a watch go on past a hung mirror' '
    in_background cms node watch --json >watched && wait_until has_watched &&
    kill -s STOP "$(daemon_pid stated-1)" &&
    cms node set nid00002 --state maint --reason hung && nodes_in maint nid00002 && wait_until grep hung watched &&
    kill -s CONT "$(daemon_pid stated-1)" && kill_daemon stated-2 && cms node note nid00002 back &&
    wait_until grep back watched && output_is 1 grep -c hung watched &&
    cms node history nid00002 >out && output_is 1 grep -c "hung" out &&
    test_expect_code 2 cms status >out && grep "stated-2.sock: UNREACHABLE" out
'

test_expect_success 'without mirrors in its configuration, a client asks the manager' '
    cms up && kill_daemon stated-1 && echo "client = { managers = [ \"unix:stack/run/logmgrd.sock\" ]; };" >manager.conf &&
    cms --config manager.conf node set nid00003 --state maint && nodes_in maint "nid[00002-00003]" --config manager.conf
'

is_stale() {
    nodes_in maint "nid[00002-00003]" 2>err && grep "warning.*database" err
}

test_expect_success 'with the database away, reads warn and changes fail; with no mirror, both fail' '
    kill_daemon mariadbd && wait_until is_stale && cms nodes &&
    for nothing in "nodes --type absent" "nodes --type absent --count" "jobs -u absent --since 1s" "reservations -w absent"; do
        test_expect_code 2 cms $nothing 2>err && grep "nothing was found, but" err || return
    done &&
    test_expect_code 2 cms node set nid00004 --state down 2>err && grep database err &&
    kill_daemon stated-2 && test_expect_code 2 cms nodes 2>err && grep "cannot reach the state mirror" err &&
    cms import sacct 2>err && grep "warning: the records are stored" err
'

test_done
