#!/bin/sh
test_description='cms trigger, the shipped rules and the how-to, as an operator uses them'
. "$(dirname "$0")/lib.sh"

RULES=$SOURCE_DIR/triggers/rules
ODD='rules "a\b" [1]'

listed() {
    cms trigger list --json | jq -r "$1"
}

flap() {
    printf 'ib0: Link down\n%.0s' 1 2 3 | cms log -t kernel -w "$1"
}

test_expect_success "the how-to's rules pass their examples, and one that is spoilt does not" '
    awk "/^triggers = /{ file = \"howto-\" ++n \".conf\" } /^\`\`\`/{ file = \"\" } file { print >file }" \
        "$SOURCE_DIR/doc/triggers.md" &&
    cms trigger check howto-1.conf howto-2.conf howto-3.conf && test ! -e howto-4.conf &&
    output_is "$(cat howto-*.conf | grep -c "name = ")" grep -c "examples = " "$SOURCE_DIR/doc/triggers.md" &&
    sed "s/count = 3; within/count = 4; within/" howto-1.conf >spoilt.conf &&
    test_expect_code 2 cms trigger check spoilt.conf 2>err && grep "spoilt.conf:.*link-flapping" err
'

test_expect_success 'the shipped rules pass theirs, also once they are switched on' '
    cms trigger check "$RULES" && output_is "$(cat "$RULES"/* | grep -c "{ name = ")" \
        sh -c "cat \"\$0\"/* | grep -c \"examples = \"" "$RULES" &&
    mkdir on && for file in "$RULES"/*; do sed "s/enabled = false/enabled = true/" "$file" >"on/${file##*/}"; done &&
    cms trigger check on
'

test_expect_success 'on raw lines they fire, with no daemon, and as shipped only mail' '
    sed "s/^/Jan  5 10:00:00 n1 kernel: /" >kern.log <<-\END &&
	NVRM: Xid (PCI:0000:3b:00): 79, pid=5120, GPU has fallen off the bus.
	EDAC MC3: 1 UE memory scrubbing error on CPU_SrcID#1_MC#1_Chan#2_DIMM#0 (channel:2 slot:0)
	Out of memory: Killed process 5120 (wrf.exe) total-vm:912004kB, anon-rss:800112kB
	md/raid1:md0: Disk failure on sdb1, disabling device.
	Kernel panic - not syncing: Fatal exception
	END
    seq -f "Jan  5 10:01:00 n1 kernel: EDAC MC1: 1 CE memory read error on DIMM#0 (page:%g)" 50 >>kern.log &&
    seq -f "Jan  5 10:02:00 c%g kernel: LustreError: 167-0: This client was evicted by fs1-OST002a" 10 >>kern.log &&
    echo "Jan  5 12:00:00 n1 kernel: later" >>kern.log &&
    cms trigger test "$RULES" --input kern.log --year 2025 --json >out &&
    output_is "gpu-lost kernel-panic lustre-eviction-storm memory-errors-rising memory-uncorrected node-silent out-of-memory raid-degraded" \
        jq -rs "map(.fields.trigger) | unique | join(\" \")" out &&
    jq -es "all(.fields.actions | startswith(\"mail\"))" out
'

test_expect_success 'a regex gets its \x escapes as written, and a text their bytes' '
    cat >hex.conf <<-\END && printf "rc=5\nrc=(5) *\nrc=(6) x\n" >hex.log &&
	triggers = ( { name = "hex"; match = { regex = [ "\x3d\x28\d", "\\x29 \x2a|\x00" ]; text = "\x72c"; }; } );
	END
    cms trigger test hex.conf --input hex.log --json >out && output_is "rc=(5) *" jq -r .fields.evidence out
'

test_expect_success 'mistakes in a command are named' '
    test_expect_code 2 cms trigger 2>err && grep "name a command: check, test" err &&
    test_expect_code 2 cms trigger check 2>err && grep "name a rule file" err &&
    test_expect_code 2 cms trigger test absent.conf --input kern.log 2>err && grep absent.conf err &&
    test_expect_code 2 cms trigger mute x 2>err && grep -e --for err &&
    test_expect_code 2 cms trigger mute x --for 1h -w "" 2>err && grep empty err
'

test_expect_success 'cms up starts nothing for a bad rule file' '
    test_expect_code 2 cms up --dir never --triggers spoilt.conf 2>err && grep spoilt.conf err &&
    test ! -e never
'

test_expect_success 'without rules the daemon runs all the same' '
    start_stack && kill -0 "$(daemon_pid triggerd)" && cms status | grep "^triggerd at .*: ok" &&
    test_expect_code 1 cms trigger list && test_expect_code 1 cms trigger history
'

test_expect_success '--triggers puts a file in force without a restart, and its path is kept' '
    mkdir "$ODD" && sed "s/mail = \"root\";/exec = [ \"\/bin\/false\" ];/" howto-1.conf >"$ODD/link.conf" &&
    printf "name\nn1\nn2\n" >nodes.csv && pid=$(daemon_pid triggerd) &&
    cms up --inventory nodes.csv --triggers "$ODD/link.conf" && output_is "$pid" daemon_pid triggerd &&
    output_is link-flapping listed .name && kill_daemon triggerd &&
    test_expect_code 2 cms status >out && grep "^triggerd at .*UNREACHABLE" out &&
    test_expect_code 2 cms trigger list && (cd / && cms up) && output_is link-flapping listed .name
'

test_expect_success 'a muted node is spared; list and history show what happened to the other' '
    cms trigger mute link-flapping -w n2 --for 2h | grep "^link-flapping is muted for n2 until 2" &&
    flap n2 && flap n1 && wait_until count_is 2 --type trigger.action &&
    output_is n1 cms nodes --state drain --nodeset &&
    cms trigger list | grep "^link-flapping  *1  *1  *0 .* state,exec  *MUTED for n2 until" &&
    cms trigger history link-flapping -w n1 >out && grep " n1  *fired .*Link down" out && grep "action .*false" out &&
    test_expect_code 1 cms trigger history another &&
    cms trigger unmute link-flapping -w n2 && output_is 0 listed ".mutes | length" &&
    cms trigger mute link-flapping -w n1,typo --for 1h 2>err && grep "not in the inventory: typo$" err &&
    cms trigger unmute link-flapping &&
    test_expect_code 2 cms trigger mute another --for 1h 2>err && grep another err
'

test_expect_success 'history names the node that the cap left in service' '
    flap n2 && wait_until count_is 1 --type trigger.site_limit && cms trigger history | grep " n2  *site_limit "
'

test_expect_success 'test finds both in the stored log, with the configuration given first' '
    config=$CMS_CONFIG && (unset CMS_CONFIG && cms --config "$config" trigger test on/gpu.conf howto-1.conf --since 1h --json) >out &&
    grep "\"n2\"" out && test_expect_code 1 cms trigger test on/gpu.conf
'

test_expect_success 'reload takes up an edit, and refuses a bad one' '
    sed -i s/link-flapping/renamed/ "$ODD/link.conf" && output_is "In force: 1 rule from 1 file." cms trigger reload &&
    echo "}" >>"$ODD/link.conf" && test_expect_code 2 cms trigger reload 2>err && grep "link.conf:[0-9]" err &&
    output_is renamed listed .name
'

test_expect_success 'without rules the log is not followed; the first rule sees what comes after it' '
    cp "$ODD/link.conf" bad.conf && echo "triggers = ( );" >"$ODD/link.conf" && cms trigger reload &&
    seen() { curl -s --unix-socket "$STACK/run/triggerd.sock" http://cms/v1/status | jq .triggers.records; } &&
    passes_by() { before=$(seen) && seq 100 | cms log -t probe && cms search --count && test $(($(seen) - before)) -lt 50; } &&
    wait_until passes_by && cms log -t probe early &&
    echo "triggers = ( { name = \"first\"; match = { program = \"probe\"; }; } );" >"$ODD/link.conf" &&
    cms trigger reload && cms log -t probe late && wait_until count_is 1 --field trigger=first --field evidence=late &&
    count_is 1 --field trigger=first && cp bad.conf "$ODD/link.conf"
'

test_expect_success 'history finds a gathered firing and its action under each of its nodes' '
    cat >"$ODD/link.conf" <<-\END && cms trigger reload &&
	triggers = ( { name = "many"; match = { program = "crowd"; }; gather = "1s"; actions = ( { log = "noted"; }, { exec = "/bin/true"; } ); } );
	END
    printf "{\"host\":\"%s\",\"program\":\"crowd\",\"message\":\"x\"}\n" n1 n2 Stranger.example | api /v1/log --data-binary @- &&
    wait_until count_is 1 --type trigger.action --field trigger=many && cp bad.conf "$ODD/link.conf" &&
    types_about() { cms trigger history many --json -w "$@" | jq -rs "map(.type) | join(\" \")"; } &&
    output_is "trigger.fired trigger.log trigger.action" types_about N2 && output_is "trigger.action" types_about stranger -n 1 &&
    test_expect_code 1 cms trigger history many -w "$(uname -n)" >out && test_must_be_empty out &&
    test_expect_code 1 cms trigger history many -w "n1!N1" && kill_daemon stated-1 TERM &&
    output_is trigger.action types_about n2 -n 1 2>err && grep "aliases and places are not known" err
'

test_expect_success 'down stops the daemon, and rules that went bad keep no log from being stored' '
    pid=$(daemon_pid triggerd) && cms down && is_gone "$pid" &&
    test_expect_code 2 cms up 2>err && grep "link.conf:[0-9]" err && cms log stored && count_is 1 --source app stored
'

test_done
