#!/bin/sh
test_description='rules can be checked, and tried over a file or the stored log, without running anything'
. "$(dirname "$0")/lib.sh"

export TZ=UTC

cat >gpu.conf <<'EOF'
triggers = (
  { name = "gpu";
    match = { type = "gpu.xid"; field = "xid=79"; };
    per = [ "host" ];
    suppress = "1h";
    actions = ( { state = "drain"; }, { exec = [ "/bin/touch", "ran" ]; } );
    examples = (
      { records = ( { host = "n[1-2]"; type = "gpu.xid"; fields = { xid = "79"; }; message = "lost"; },
                    { at = "5m"; type = "gpu.xid"; fields = { xid = "79"; }; message = "lost"; } );
        fires = ( { node = "n1"; does = "state drain n1: lost"; },
                  { node = "n2"; } ); } ); }
);
EOF

cat >links.conf <<'EOF'
triggers = (
  { name = "flapping"; match = { program = "net"; text = "link down"; };
    per = "host"; threshold = { count = 3; within = "1m"; }; },
  { name = "stays-down"; match = { program = "net"; regex = "link (down|lost)"; };
    per = "host"; missing = { match = { program = [ "net", "ifup" ]; text = "link up"; }; within = "5m"; }; }
);
EOF

# Out of order, as when the files of several hosts are joined.
xid='kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.'
cat >messages <<EOF
Mar  1 10:30:00 n1 $xid
Mar  1 10:00:00 n1 $xid
Mar  1 10:00:01 n2 $xid
Mar  1 10:01:00 n1 net: link down
Mar  1 10:01:00 n1 net: link down
Mar  1 10:01:30 n1 net: link down
Mar  1 10:02:00 n1 ifup: link up
Mar  1 10:03:00 n2 net: link lost
EOF

# firings ARGUMENT...: as "CLOCK RULE HOST", on one line.
firings() {
    cms-triggerd --test --json "$@" >firings.json &&
        jq -rs 'map("\(.time[11:19]) \(.fields.trigger) \(.host)") | join(", ")' firings.json
}

# refused PATTERN ARGUMENT...
refused() {
    refused_pattern=$1 && shift
    test_expect_code 2 cms-triggerd "$@" 2>err && grep -e "$refused_pattern" err
}

test_expect_success 'check runs the examples' '
    output_is "3 rules, 1 example: ok" cms-triggerd --check-rules gpu.conf links.conf
'

test_expect_success 'check warns of a program that is not beside the rules, or cannot be run' '
    mkdir sub && sed "s,/bin/touch,./mine," gpu.conf >sub/gpu.conf && touch sub/mine &&
    cms-triggerd --check-rules sub/gpu.conf 2>err && grep "gpu.conf:6: warning: .*sub/./mine" err &&
    chmod +x sub/mine && cms-triggerd --check-rules sub/gpu.conf 2>err && test ! -s err
'

test_expect_success 'a failing example names its line and shows what fired' '
    sed "s/{ node = \"n2\"; }/{ node = \"n3\"; }/" gpu.conf >wrong &&
    refused "wrong:11: .*firing 2 differs in .node" --check-rules wrong &&
    grep "fired: .* node = \"n2\"" err &&
    sed "s/\"1h\"/\"1m\"/" gpu.conf >wrong &&
    refused "wrong:10: .*fires 3 times, not 2" --check-rules wrong &&
    sed "s/at = /att = /" gpu.conf >wrong &&
    refused "wrong:9: .*did you mean .at" --check-rules wrong
'

test_expect_success 'a file is recognised, sorted and tried with no daemon, and nothing runs' '
    output_is "10:00:00 gpu n1, 10:00:01 gpu n2" firings gpu.conf --input messages --year 2025 &&
    cms-triggerd --test gpu.conf --input messages --year 2025 >out 2>err &&
    grep "^2025-03-01 10:00:00 n1 gpu: NVRM" out &&
    grep "would do: exec /bin/touch ran" out &&
    grep "gpu: 3 matched, 2 fired, 1 suppressed" err &&
    test ! -e ran
'

test_expect_success 'it may be gzipped, on standard input, in another zone, and cut by times' '
    gzip <messages | output_is "09:00:01 gpu n2, 09:30:00 gpu n1" \
        firings gpu.conf --input - --year 2025 --tz Europe/Paris --since "2025-03-01 09:00:01" &&
    test_expect_code 1 cms-triggerd --test gpu.conf --input messages --year 2025 --until "2025-03-01 10:00"
'

test_expect_success 'bad input is an error that names the cause' '
    refused "nowhere: No such file" --test gpu.conf --input nowhere &&
    refused "nowhere.conf" --test nowhere.conf --input messages &&
    refused "bad year" --test gpu.conf --input messages --year 25 &&
    refused "needs --input" --test gpu.conf --tz UTC &&
    refused "later than" --test gpu.conf --since 1h --until 2h &&
    test_expect_code 2 cms-triggerd --test gpu.conf
'

test_expect_success 'the manager parses a file as it imports it' '
    start_stack &&
    printf "name,type\nn1,compute\nn2,compute\n" >nodes.csv && cms node import nodes.csv &&
    cms import --year 2025 messages &&
    parts="map([.time, .host, .program, .type, .fields, .message]) | unique" &&
    cms-logmgrd --parse --year 2025 messages | jq -s "$parts" >parsed &&
    cms search --json --until 2025-04-01 | jq -s "$parts" >stored &&
    test_cmp stored parsed
'

test_expect_success 'the stored log and the file give the same firings' '
    expected="10:01:30 flapping n1, 10:08:00 stays-down n2" &&
    output_is "$expected" firings links.conf &&
    output_is "$expected" firings links.conf --input messages --year 2025
'

test_expect_success 'with an inventory, max_nodes_out applies' '
    output_is "10:00:00 gpu n1" firings gpu.conf 2>err &&
    grep "max_nodes_out (1 of 2) is reached" err &&
    output_is "" cms nodes --state drain --nodeset
'

test_done
