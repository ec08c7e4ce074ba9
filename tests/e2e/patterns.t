#!/bin/sh
test_description='patterns reduce many messages to their statements'
. "$(dirname "$0")/lib.sh"

LUSTRE='LustreError: <*>: operation ost_write to node <*> failed: rc = <*>'

# storm TIME: a Lustre error from each of 50 nodes, as records.
storm() {
    for node in $(seq 1 50); do
        printf '{"time":"%s","host":"nid%05d","program":"kernel","message":"%s"}\n' "$1" "$node" \
            "LustreError: 11-0: fs-OST00$node-osc: operation ost_write to node 10.1.0.$node@o2ib failed: rc = -107"
    done
}

# logins TIME USER...
logins() {
    login_time=$1 && shift
    for user; do
        printf '{"time":"%s","host":"login","program":"sshd","message":"session closed for user %s"}\n' \
            "$login_time" "$user"
    done
}

# groups [OPTION]...: the count, nodes and text of each pattern.
groups() {
    cms search --by pattern --json "$@" | jq -r '"\(.count) \(.nodes) \(.pattern)"'
}

test_expect_success 'store logins on two days, and a storm on the second' '
    start_stack &&
    {
        logins 2024-03-01T12:00:00Z ann bob eve &&
        logins 2024-03-02T12:00:00Z kim lou &&
        storm 2024-03-02T13:00:00Z
    } | cms import --format export -
'

test_expect_success '--by pattern gives a line for each statement, largest first' '
    output_is "50 nid[00001-00050] $LUSTRE
5 login session closed for user <*>" groups &&
    cms search --by pattern >text &&
    grep -F "nid[00001-00050]" text | grep -F "$LUSTRE"
'

test_expect_success '--new leaves out a known statement, even with new values' '
    output_is "50 nid[00001-00050] $LUSTRE" groups --new --since 2024-03-02T00:00:00Z
'

test_expect_success '--new finds nothing when every statement is known' '
    test_expect_code 1 cms search --by pattern --new --since 2024-03-02T00:00:00Z -t sshd
'

test_expect_success '--with-pattern adds the pattern and keeps the message' '
    cms search --with-pattern --json -t sshd >records &&
    output_is "session closed for user <*>" jq -rs "map(.pattern) | unique[]" records &&
    output_is 5 jq -s "map(.message) | unique | length" records
'

folded_count_is() {
    output_is "$1" jq -s --arg pattern "$LUSTRE" 'map(select(.pattern == $pattern).count) | add' folded
}

test_expect_success 'tail --fold gathers a storm as it arrives' '
    cms log "the tail has started" &&
    in_background cms tail --fold --json -n 1 >folded &&
    wait_until grep -q "the tail has started" folded &&
    storm "$(date -u +%FT%TZ)" | api /v1/log --data-binary @- &&
    wait_until folded_count_is 50
'

test_expect_success 'the reference workload gives its own statements' '
    python3 "$SOURCE_DIR/tests/bench/workload.py" --count 20000 --start 2024-04-01 | cms import - &&
    groups --since 2024-03-31 --until 2024-04-03 | cut -d " " -f 3- >patterns &&
    grep -Fx "Accepted publickey for <*> from <*> port <*> ssh2" patterns &&
    grep -Fx "$LUSTRE" patterns &&
    output_is 21 grep -c . patterns
'

test_expect_success SHARED_DATA 'each Loghub sample is grouped at least 97% right' '
    "$SOURCE_DIR/tests/bench/grouping.py" "$SHARED_DATA/loghub" >accuracy &&
    cat accuracy &&
    output_is "BGL Linux Thunderbird mean " awk "\$2 >= 0.97 { printf \"%s \", \$1 }" accuracy
'

test_done
