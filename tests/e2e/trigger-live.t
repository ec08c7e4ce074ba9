#!/bin/sh
test_description='live rules agree with a replay, through a crash and a reload and among other records'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/triggerd-lib.sh"

SEED=${SEED:-1}
DAY=$(date +%F)

awk '{ sub(/name =/, "max_age = \"1d\"; &"); print }' >rules/story.conf <<'END'
triggers = (
  { name = "rate"; match = { regex = "error on unit (?<unit>\d)"; }; per = [ "host", "unit" ];
    threshold = { count = 2; within = "1m"; }; suppress = "90s"; },
  { name = "spread"; match = { text = "error"; }; per = "chassis";
    threshold = { count = 3; within = "30s"; distinct = "host"; }; recovery = { within = "30s"; }; },
  { name = "symptom"; match = { text = "error"; }; per = "host"; limit = { count = 10; within = "5m"; };
    inhibit = { by = "spread"; same = "chassis"; for = "1m"; wait = "10s"; }; },
  { name = "pair"; match = { text = "begin"; }; per = "host"; then = { match = { text = "end"; }; within = "1m"; }; },
  { name = "missing"; match = { text = "begin"; }; per = "host"; gather = "45s";
    missing = { match = { text = "end"; }; within = "1m"; }; },
  { name = "silent"; match = { text = "beat"; }; per = "host"; silence = "2m"; }
);
END

story() {
    python3 "$SOURCE_DIR/tests/e2e/trigger_story.py" "$SEED-$1" 150
}

# Reads firings, and prints what must be the same live and in a replay.
essence() {
    jq -cS 'select(.type == "trigger.fired" and .fields.trigger != "mark") |
        [.time, .message, (.fields | del(.firing))]' | sort
}

# Shows a difference even without -v, since it may depend on timing.
agree() {
    diff "$1" "$2" | sed 's/^/# /' >&5 && cmp "$1" "$2"
}

test_expect_success "live rules fire as a replay does (SEED=$SEED)" '
    printf "nid%05d,ch%d\n" 0 0 1 0 2 0 64 1 65 1 66 1 | sed "1i name,chassis" >nodes.csv &&
    set_clock "$DAY 07:00" && start_stack && cms node import nodes.csv && start_triggerd &&
    story 1 && kill_triggerd && story 2 && start_triggerd && story 3 && reload_rules && story 4 &&
    set_clock "$DAY 09:00" && catch_up &&
    cms search --type trigger.fired --json | essence >live &&
    cms-triggerd --test rules/story.conf --json | essence >replayed &&
    agree replayed live && output_is 6 jq -s "map(.[2].trigger) | unique | length" live
'

test_expect_success 'the time without a manager is no silence, even if the rules were away too' '
    silences=$(cms search --count --type trigger.fired --field trigger=silent) && cms log -w n1 beat && catch_up &&
    kill_triggerd && kill_daemon logmgrd && set_clock "$DAY 10:00" && resume_stack && cms log first &&
    start_triggerd && catch_up && fired_is silent "$silences" &&
    set_clock "$DAY 10:10" && wait_until fired_is silent $((silences + 1))
'

test_expect_success 'a clock that was a year ahead does not keep a rule suppressed for a year' '
    echo "triggers = ( { name = \"hourly\"; match = { text = \"again\"; }; suppress = \"1h\"; } );" | write_rules hourly &&
    reload_rules && set_clock "$DAY 11:00 next year" && cms log again && wait_until fired_is hourly 1 &&
    set_clock "$DAY 11:00" && wait_until grep "the clock went back" triggerd.log &&
    cms log again && catch_up && fired_is hourly 1 && kill_triggerd && start_triggerd &&
    set_clock "$DAY 12:30" && cms log again && wait_until fired_is hourly 2
'

test_expect_success 'nor does it keep an action waiting' '
    echo "triggers = ( { name = \"retry\"; match = { text = \"try twice\"; }; max_age = \"1d\";
        actions = ( { exec = [ \"/bin/false\" ]; retries = 1; retry_delay = \"1h\"; } ); } );" | write_rules retry &&
    reload_rules && set_clock "$DAY 13:00 next year" && cms log try twice && wait_until results_are retry failed &&
    set_clock "$DAY 13:00" && catch_up && results_are retry failed &&
    set_clock "$DAY 14:30" && wait_until results_are retry "failed failed"
'

test_done
