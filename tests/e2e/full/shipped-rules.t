#!/bin/sh
test_description='the shipped rules that need a running stack fire on real events'
. "$(dirname "$0")/../lib.sh"

test_expect_success 'they run, with a sendmail that keeps the mail' '
    start_stack && printf "#!/bin/sh\ncat >>\"%s/mail\"\n" "$PWD" >sendmail && chmod +x sendmail &&
    set_setting triggerd sendmail "\"$PWD/sendmail\"" &&
    add_input "type = \"file\"; glob = \"$PWD/jobcomp\"; format = \"jobcomp\"; trusted = true;" && : >jobcomp &&
    printf "name,state\nn1,up\nn2,up\n" >nodes.csv && cms down &&
    cms up --inventory nodes.csv --triggers "$SOURCE_DIR/triggers/rules"
'

# failed ID USER NODES
failed() {
    now=$(date +%FT%T)
    echo "JobId=$1 UserId=$2(500) GroupId=g(500) Name=x JobState=FAILED Partition=main TimeLimit=1 StartTime=$now" \
        "EndTime=$now NodeList=$3 NodeCnt=1 ProcCnt=1 WorkDir=/ ExitCode=1:0" >>jobcomp
}

test_expect_success 'jobs that fail on one node are blamed on it, and those on several on none' '
    for n in 1 2 3 4; do failed 1$n u$n "n[1-2]" && failed 2$n u$n n2 || return; done &&
    wait_until grep "Subject: Jobs keep failing on n2" mail && wait_until count_is 1 --type trigger.fired
'

test_expect_success 'the mail about the database comes while it is away' '
    kill_daemon mariadbd && cms log anything && wait_until 150 grep "Subject: The cms database is away" mail
'

test_done
