#!/bin/sh
test_description='cms node import reads node files whole, or not at all'
. "$(dirname "$0")/lib.sh"

SCHEDULER=$SHARED_DATA/scheduler

# node_is NODESET JQ_LIST VALUES
node_is() {
    cms nodes -w "$1" --json >nodes.json && output_is "$3" jq -r "[$2] | map(tostring) | join(\" \")" nodes.json
}

# tally_is NODESET JQ_PATH COUNTS, as in: tally_is n[1-3] .state "down=1 up=2"
tally_is() {
    cms nodes -w "$1" --json >nodes.json &&
        output_is "$3" jq -rs "map($2) | group_by(.) | map(\"\(.[0])=\(length)\") | join(\" \")" nodes.json
}

# is_refused FILE MESSAGE
is_refused() {
    cms nodes --json >before && test_expect_code 2 cms node import "$1" 2>err && cat err && grep -F "$2" err &&
        cms nodes --json >after && test_cmp before after
}

test_expect_success 'the example in the manual gives names, places and attributes' '
    start_stack && sed -n "/^\`\`\`csv/,/^\`\`\`\$/ { /^\`/!p }" "$SOURCE_DIR/doc/inventory.md" >manual.csv &&
    cms node import manual.csv &&
    node_is GPU17 ".name, .nid, .cname, .slot, .attrs.cpu_mhz, .attrs.memory_mb" \
        "nid00017 17 c0-0c0s4n1 c0-0c0s4 2450 524288" &&
    node_is gate.example.org ".name, .type, .attrs.serial_number" "login1 service A1207" &&
    output_is "nid[00016,00018-00019]" cms nodes -w "c0-0c0s4!17" --nodeset
'

test_expect_success 'a sheet saved as UTF-16 updates only its own columns' '
    printf "Racks\t\t\r\n\t\t\r\nHostname\tRack\tOwner\r\nNID00017\tR7\t\"Zoë, \"\"geo\"\"\"\r\n" | iconv -f UTF-8 -t UTF-16 >sheet.txt &&
    cms node import sheet.txt &&
    node_is R7 ".nid, .cname, .type, .aliases[0], .attrs.cpu_type, .attrs.owner" \
        "17 c0-0c0s4n1 compute gpu17 EPYC 7763 Zoë, \"geo\""
'

test_expect_success 'a bad file changes nothing, and the message names the row' '
    printf "name,type\nlogin1,changed\nnew1,a\n\nnew2,a,b\n" >ragged.csv && is_refused ragged.csv "row 5: it has 3 cells" &&
    printf "name\nnew[1-3]\nnew2\n" >twice.csv && is_refused twice.csv "row 3: the node new2 is already in row 2" &&
    printf "PK\003\004" >book.xlsx && is_refused book.xlsx "save the sheet as CSV"
'

test_expect_success 'so does one that clashes with a known node' '
    printf "name,alias\nnew1,\nnew2,gate\n" >clash.csv && is_refused clash.csv "row 3" && grep login1 err
'

test_expect_success 'a drained node is so since the time that Slurm gives, in the local zone' '
    echo "NodeName=old1 State=IDLE+DRAIN Reason=fan [ops@2024-07-01T12:00:00]" >old.txt &&
    TZ=Europe/Berlin cms node import old.txt && node_is old1 ".since, .set_by" "2024-07-01T10:00:00.000000Z ops" &&
    output_is old1 cms nodes --state drain --nodeset --at 2024-07-02
'

test_expect_success 'a column of states gives the opinion of the administrator' '
    printf "Node,State,Reason\ns[1-2],Drain,bad DIMM\ns3,up,\ns4,,\n" >states.csv && cms node import states.csv &&
    tally_is "s[1-4]" .state "drain=2 unknown=1 up=1" && node_is s2 ".source, .reason, .attrs" "admin bad DIMM {}" &&
    printf "name,state\ns1,drain\n" >same.csv && cms node import same.csv && node_is s1 .reason "bad DIMM" &&
    printf "name,state\ns1,up\ns2,dwon\n" >typo.csv && is_refused typo.csv "row 3: state" &&
    printf "name,state,reason\ns4,,fan\n" >half.csv && is_refused half.csv "row 2: it has a reason, but no state" &&
    printf "name,reason\ns4,spare\n" >plain.csv && cms node import plain.csv && node_is s4 .attrs.reason spare
'

test_expect_success 'the attribute type is the type, and none may pose as a name or the state' '
    cms node set old1 --attr type=spare && node_is old1 ".type, .attrs.type" "spare null" &&
    output_is old1 cms nodes --type spare --nodeset &&
    test_expect_code 2 cms node set old1 --attr cname=c9-0c0s0n0 2>err && grep "node import" err &&
    test_expect_code 2 cms node set old1 --attr state=down 2>err && grep -e --state err
'

test_expect_success SHARED_DATA 'xtdb2proc gives the hardware opinion of 499 nodes' '
    cms node import "$SCHEDULER/cray/xtdb2proc.txt" &&
    tally_is "2261,nid[05000-05499]&c[0-9]-[1-3]" .type "compute=497 service=2" &&
    tally_is "2261,nid[05000-05499]&c[0-9]-[1-3]" ".source + \":\" + .state" hardware:up=499 &&
    node_is c2-3c0s2n1 .name nid05001
'

test_expect_success SHARED_DATA 'scontrol gives the opinion of the scheduler' '
    cms node import "$SCHEDULER/slurm/scontrol-nodes-25.11.txt" && tally_is "c[1-7]" .state "maint=4 up=3" &&
    node_is 172.23.0.7 ".name, .source, .reason, .attrs.memory_mb" "c1 scheduler planned_maintenance 15867" &&
    cms node import "$SCHEDULER/slurm-22.05/scontrol-show-node.drain-maint.txt" &&
    node_is n2 ".reason, .set_by" "bad dimm slot=3 nobody"
'

test_done
