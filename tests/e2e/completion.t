#!/bin/sh
test_description='Bash completes the commands of cms, their options and their values'
. "$(dirname "$0")/lib.sh"

offers() {
    "$SOURCE_DIR/tests/e2e/complete.sh" "$1"
}

# completes LINE WORDS
completes() {
    output_is "$2" offers "$1"
}

# Prints each command that has no subcommands, as completion finds them.
all_commands() {
    for command in $(offers 'cms '); do
        if cms "$command" --help | head -n 1 | grep -q ' COMMAND'; then
            offers "cms $command " | tr ' ' '\n' | sed "s/^/$command /"
        else
            echo "$command"
        fi
    done
}

# accepts_all COMMAND OPTION [ARGUMENT]...: the command takes each value that is offered.
accepts_all() {
    command=$1 option=$2 && shift 2
    values=$(offers "cms $command $option ") && test -n "$values" || return
    for value in $values; do
        case $value in fields.) value=fields.k ;; *.) value=${value}err ;; esac
        # shellcheck disable=SC2086 # a command may be two words
        cms $command "$option" "$value" "$@" >/dev/null || test $? = 1 || return
    done
}

test_expect_success 'commands and subcommands' '
    completes "cms se" search && completes "cms no" "node nodes" && completes "cms --config x.conf tok" token &&
    completes "cms token " "create list revoke" && completes "cms trace s" "snapshot start status stop summarize"
'

test_expect_success 'options, also those that share a line of the help' '
    completes "cms --" "--config --help --version" && completes "cms search --no" "--no-pager --node-state --nodes --nodeset --not" &&
    completes "cms search text --un" "--until --untrusted" && completes "cms log --p" "--pid --priority --program" &&
    completes "cms trigger test --t" --tz && completes "cms search -- --un" ""
'

test_expect_success 'every long option in the source is offered by some command' '
    all_commands >commands && grep -x "trigger mute" commands &&
    { offers "cms --" && while read -r command; do offers "cms $command --"; done <commands; } | tr " " "\n" | sort -u >offered &&
    grep -rhoE "\{ \"[a-z-]+\", (no|required)_argument" "$SOURCE_DIR/api/cli" | cut -d \" -f 2 | sed s/^/--/ | sort -u >known &&
    grep -x -e --since known && comm -23 known offered >missing && test_must_be_empty missing
'

test_expect_success 'values follow the option and the command' '
    completes "cms search -p e" "emerg err" && completes "cms tail --severity=w" warning &&
    completes "cms log -p local3.w" local3.warning && completes "cms search --by host,pa" host,pattern &&
    completes "cms jobs --state F" FAILED && completes "cms nodes --state d" "down drain" &&
    completes "cms search --since y" yesterday && completes "cms search --count y" "" &&
    completes "cms search --not " ""
'

test_expect_success 'files and folders' '
    mkdir trial && : >trial.log && completes "cms import tri" "trial trial.log" &&
    completes "cms import a.log --year 2026 trial." trial.log && completes "cms up --dir tri" trial &&
    completes "cms search tri" ""
'

test_expect_success 'without a daemon there are no names, and no complaint' '
    offers "cms --config absent.conf node show " >out 2>&1 && output_is "" cat out
'

test_expect_success 'nodes, jobs, rules and tokens come from the daemons' '
    start_stack && echo "triggers = ( { name = \"gpu-lost\"; match = { text = \"x\"; }; } );" >rules.conf &&
    cms up --triggers rules.conf && printf "name\ngpu1\ngpu2\nlogin\n" | cms node import - &&
    printf "JobID|User|State|Start|End|NodeList\n4127|u|FAILED|%s|%s|gpu1\n" "$(date +%FT%T)" "$(date +%FT%T)" | cms import - &&
    cms token create grafana --role reader &&
    wait_until completes "cms node show g" "gpu1 gpu2" && wait_until completes "cms search -w gpu1,l" gpu1,login &&
    wait_until completes "cms job " 4127 && wait_until completes "cms trigger mute " gpu-lost &&
    wait_until completes "cms token revoke g" grafana && completes "cms node note gpu1 g" "" &&
    (unset CMS_CONFIG && wait_until completes "cms --config stack/cms.conf node show l" login)
'

test_expect_success 'the commands take the values that are offered' '
    for option in --severity --facility --source --node-state --by --since; do
        accepts_all search $option -n 1 || return
    done &&
    accepts_all log -p text && accepts_all nodes --state && accepts_all "node set" --state gpu1 &&
    accepts_all "node set" --source gpu1 --state up && accepts_all import --format /dev/null
'

test_done
