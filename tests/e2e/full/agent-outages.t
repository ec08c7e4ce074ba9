#!/bin/sh
test_description='agents through outages: nothing is lost or doubled, and nobody is blamed for the head'
. "$(dirname "$0")/../lib.sh"
. "$SOURCE_DIR/tests/e2e/agent-lib.sh"
. "$SOURCE_DIR/tests/e2e/mirrors-lib.sh"

judge() {
    for mirror in 1 2; do
        ask "$mirror" /v1/status 'select(.leases | index("beats")) | .mirror' 2>/dev/null
    done | grep -o '[12]$'
}

# was_never_silent NODE
was_never_silent() {
    cms node history "$1" --json >history.json && ! grep "no heartbeat" history.json
}

# is_down_no_sooner NODE SECONDS: it was first blamed no sooner than that long after the time in the file "began".
is_down_no_sooner() {
    wait_until nodes_show "$1" .state down && cms node history "$1" --json >history.json &&
        blamed=$(jq -rs 'map(select(.state == "suspect"))[-1].time' history.json) &&
        test "$(date -d "$blamed" +%s%3N)" -ge $(($(cat began) + $2 * 1000))
}

losses_are_told() {
    cms search -w "$1" --type agent.lost --json >lost.json &&
        agent_shows "$1" .spool.lost "$(jq -s 'map(.fields.lost | tonumber) | add' lost.json)"
}

revive() {
    start_agent "$1" && wait_until nodes_show "$1" .state up
}

test_expect_success 'two agents beat, one of them over TCP with a token of its own' '
    start_beating_stack "interval = \"500ms\"; suspect_after = \"5s\"; down_after = \"6s\";" 2 &&
    echo secret-of-n2 >n2.token &&
    edit_config "{ print } /tokens = \\(/ { print ENVIRON[\"A\"] }" \
        "{ name = \"n2\"; role = \"agent\"; node = \"n2\"; file = \"$PWD/n2.token\"; }," && reload_manager &&
    make_node n1 && make_node n2 "" "managers = \"127.0.0.1:$HTTP_PORT\"; token_file = \"$PWD/n2.token\";" &&
    revive n1 && revive n2 && cms node ping "n[1-2]" && kernel_says n2 0 0 &&
    wait_until records_show .origin agent:n2 "kernel line"
'

test_expect_success 'while the manager is away records wait, and no node is blamed; a dead one is, later' '
    kill_daemon logmgrd && kill_agent n2 && seq 1000 | cms --config n1/agent.conf log -t waiting &&
    sleep 7 && agent_shows n1 ".problems | length" 2 && nodes_show "n[1-2]" .state up &&
    date +%s%3N >began && resume_stack && is_down_no_sooner n2 5 && was_never_silent n1 &&
    wait_until count_is 1000 -t waiting && wait_until agent_shows n1 .ok true && revive n2
'

test_expect_success 'a mirror that takes over gives every node a full timeout' '
    leader=$(judge) && kill_agent n2 && sleep 3 && date +%s%3N >began && kill_daemon "stated-$leader" TERM &&
    is_down_no_sooner n2 5 && was_never_silent n1 && cms node ping n1 && resume_stack && revive n2
'

test_expect_success 'so does one whose database was away, and tasks work meanwhile' '
    kill_daemon mariadbd TERM && kill_agent n2 && cms node ping n1 && sleep 6 && date +%s%3N >began &&
    resume_stack && is_down_no_sooner n2 5 && was_never_silent n1
'

test_expect_success 'a node whose agent was retired stays cleared' '
    cms node clear n2 --source agent && sleep 3 && nodes_show n2 .state unknown &&
    test_expect_code 2 cms node ping n2 >out && grep "not been heard from" out
'

test_expect_success 'records arrive exactly once while the agent and the manager are killed in turn' '
    for round in 1 2 3 4 5 6 7 8; do
        kernel_says n1 $((round * 3000 - 3000)) $((round * 3000 - 1)) || return
        seq $((round * 30000 - 29999)) $((round * 30000)) | cms --config n1/agent.conf log --timeout 60s -t storm &
        writer=$! && sleep "0.$round" &&
            if test $((round % 3)) = 0; then kill_daemon logmgrd && resume_stack; else kill_agent n1 && start_agent n1; fi &&
            wait "$writer" || return
    done &&
    wait_until 120 agent_shows n1 .spool.bytes 0 && wait_until count_is 24000 -w n1 "kernel line" &&
    cms search -t storm --raw | sort -n >got && seq 240000 >wanted && test_cmp wanted got &&
    count_is 0 --type agent.lost
'

test_expect_success 'a full spool refuses users, counts what it drops of its own, and tells of it' '
    (SUMMARY=200ms && make_node n3 "spool_size = \"64K\";") && revive n3 && kill_daemon logmgrd && kernel_says n3 0 999 &&
    wait_until agent_shows n3 "any(.problems[]; test(\"spool is full\"))" true &&
    test_expect_code 2 cms --config n3/agent.conf log --timeout 1s refused 2>err && grep "spool is full" err &&
    wait_until 60 agent_shows n3 ".spool.lost > 3" true &&
    kill_agent n3 && test "$(cat n3/state/spool-* | wc -c)" -le 65536 && start_agent n3 && resume_stack &&
    wait_until count_is 1000 -w n3 "kernel line" && wait_until losses_are_told n3
'

test_done
