#!/bin/sh
test_description='live rules keep their caps and windows through crashes and reloads'
. "$(dirname "$0")/../lib.sh"
. "$SOURCE_DIR/tests/e2e/triggerd-lib.sh"

write_rules storm <<'END'
triggers = (
  { name = "drain"; match = { text = "storm"; }; per = "host"; suppress = "1d"; limit = { count = 9999; within = "1d"; };
    actions = ( { state = "drain"; } ); },
  { name = "ticket"; match = { text = "storm"; }; per = "host"; suppress = "1d"; limit = { count = 30; within = "1d"; };
    actions = ( { exec = [ "/bin/sh", "-c", "echo $CMS_FIRING >>@HERE@/tickets" ]; } ); },
  { name = "tally"; match = { text = "storm"; }; threshold = { count = 25000; within = "1d"; }; }
);
END

# storm FIRST LAST: a line for each number, on the nodes in turn.
storm() {
    seq "$1" "$2" | awk '{ printf "{\"host\":\"nid%05d\",\"message\":\"storm %d\"}\n", $1 % 4000, $1 }' |
        api /v1/log --fail --data-binary @-
}

test_expect_success 'a storm of 100,000 matches on 4,000 nodes, with crashes and a reload in it' '
    seq 0 3999 | awk "BEGIN { print \"name,chassis\" } { printf \"nid%05d,ch%d\\n\", \$1, \$1 / 64 }" >nodes.csv &&
    start_stack && cms node import nodes.csv && start_triggerd &&
    storm 1 20 && kill_triggerd && start_triggerd &&
    storm 21 30000 && wait_until test -s tickets && kill_triggerd && storm 30001 50000 && start_triggerd &&
    storm 50001 75000 && reload_rules && storm 75001 100000 && kill_triggerd && start_triggerd &&
    catch_up && wait_until 120 triggerd_shows ".triggers | .running + .waiting + .unlogged" 0
'

test_expect_success 'each record counted once' '
    rule_shows tally "[.matched, .fired]" "[100000,4]" && fired_is tally 4
'

test_expect_success 'a tenth of the nodes is out, and reaching that cap is an event' '
    output_is 400 cms nodes --state drain --count && fired_is drain 400 && count_is 1 --type trigger.site_limit &&
    triggerd_shows .triggers.nodes_out 400
'

test_expect_success 'the limit held, no program ran twice, and each is accounted for' '
    fired_is ticket 30 && count_is 1 --type trigger.limit && output_is "" sh -c "sort tickets | uniq -d" &&
    cms search --type trigger.action --field trigger=ticket --json >actions.json &&
    output_is "30 30" jq -rs "map(.fields.firing) | [length, (unique | length)] | join(\" \")" actions.json &&
    jq -r "select(.fields.result != \"interrupted\") | .fields.firing" actions.json >ended &&
    test -s ended && ! grep -vxFf tickets ended
'

test_expect_success 'a node that is put back makes room for one more' '
    back=$(cms nodes --state drain --json | jq -rs ".[0].name") && cms node clear "$back" --source trigger:drain &&
    wait_until triggerd_shows .triggers.nodes_out 399 &&
    sed -i "s/ per = \"host\"; suppress = \"1d\";//" rules/storm.conf && reload_rules && storm 3000 3009 && catch_up &&
    wait_until output_is 400 cms nodes --state drain --count && fired_is drain 401
'

test_done
