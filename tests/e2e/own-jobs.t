#!/bin/sh
test_description='a user without a role reads their own jobs, and learns nothing of the rest'
. "$(dirname "$0")/lib.sh"
export TZ=UTC

# ann (uid 1001) shares n1 with bob, and hands n2 over to cat. The id 5 was hers, and then cat's.
cat >jobs.txt <<'FILE'
JobID|JobIDRaw|User|UID|Start|End|State|ExitCode|NodeList
7|7|ann|1001|2026-03-01T10:00:00|2026-03-01T10:10:00|FAILED|1:0|n[1-2]
7.0|7.0|||2026-03-01T10:01:30|2026-03-01T10:01:40|FAILED|1:0|n1
5|5|ann|1001|2026-02-28T08:00:00|2026-02-28T09:00:00|COMPLETED|0:0|n1
FILE
cat >others.txt <<'FILE'
JobID|JobIDRaw|User|UID|Start|End|State|ExitCode|NodeList
8|8|bob|1002|2026-03-01T10:01:00|2026-03-01T10:05:00|COMPLETED|0:0|n[1,3]
8.0|8.0|||2026-03-01T10:01:30|2026-03-01T10:01:40|COMPLETED|0:0|n1
9|9|cat|1003|2026-03-01T10:10:20|2026-03-01T11:00:00|COMPLETED|0:0|n2
5|5|cat|1003|2026-02-28T12:00:00|2026-02-28T13:00:00|COMPLETED|0:0|n3
FILE

# Reads lines of TIME HOST MESSAGE [MEMBERS].
post() {
    while read -r time host message more; do
        echo "{\"time\":\"2026-${time}Z\",\"host\":\"$host\",\"message\":\"$message\",\"severity\":\"err\"${more:+,$more}}"
    done | api /v1/log -f --data-binary @- | grep -q '"rejected":0'
}

post_visible() {
    post <<-END
	02-28T08:30:00 head old-run "job":"5"
	03-01T10:00:00 n1 at-start
	03-01T10:02:00 c0-0c0s0n1 by-alias
	03-01T10:02:30 head tagged "job":"7"
	03-01T10:03:00 n1 own-uid "fields":{"uid":"1001"}
	03-01T10:10:10 n2 epilog
	03-01T10:10:50 n1 aftermath
	END
}

post_hidden() {
    post <<-END
	02-28T12:30:00 head secret-recycled "job":"5"
	03-01T09:59:59 n1 secret-before
	03-01T09:00:00 n1 by-alias
	03-01T10:02:01 n1 secret-auth "facility":"auth"
	03-01T10:02:02 n1 secret-authpriv "facility":"authpriv","job":"7"
	03-01T10:02:03 n1 secret-shared "job":"8"
	03-01T10:02:04 n1 secret-unknown-job "job":"99"
	03-01T10:02:05 n1 secret-uid "fields":{"uid":"1002"}
	03-01T10:02:06 n1 secret-evidence "source":"trigger"
	03-01T10:02:07 n1 secret-note "source":"state","type":"node.note"
	03-01T10:02:08 n3 secret-elsewhere
	03-01T10:02:09 n1 secret-aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa! "job":"8"
	03-01T10:10:30 n2 secret-successor
	03-01T10:11:01 n1 secret-after
	END
}

VISIBLE='old-run at-start by-alias tagged own-uid epilog aftermath'
ANN='as_role=user&as_name=ann&as_uid=1001'

as_ann() {
    ann_route=$1 && shift
    case $ann_route in jobs*) ann_daemon=stated-1 ;; *) ann_daemon=logmgrd ;; esac
    curl -sS --unix-socket "$STACK/run/$ann_daemon.sock" "$@" "http://cms/v1/$ann_route&$ANN"
}

messages() {
    jq -r 'select(.message and .source != "scheduler") | .message' | xargs
}

ann_sees() {
    as_ann "$2" >answer && output_is "$1" messages <answer
}

# Everything that ann can ask, with the headers, less what differs each time.
interrogate() {
    for question in search? search?count=1 search?nodeset=1 search?limit=2 'search?text=by-alias&context=50' \
        search?with_pattern=1 search?by=host search?by=job search?by=user search?by=pattern search?by=fields.uid \
        search?by=minute,source,type 'search?by=pattern&new=1&since=2026-03-01T10:01:00Z' 'search?text=secret&count=1' \
        'search?facility=auth&count=1' 'search?received=1&since=1h&count=1' 'search?regex=(a%2B)%2B$' \
        search?job=8 search?job=8.0 search?job=9 search?job=5 search?job=7.0 'search?nodes=n3&count=1' \
        job?id=7 job?id=8 job?id=8.0 job?id=5 jobs? jobs?steps=1 jobs?id=8 jobs?id=8.0 jobs?user=bob jobs?nodes=n3 \
        jobs?limit=1 jobs?min_change=3 'tail?limit=100&until=0s' 'tail?text=secret&until=0s'; do
        echo "== $question" && as_ann "$question" -g -i || return
    done >answers && grep -v '^Date: \|^{"cursor":"[^"]*"}$' answers
}

start_job_on_n3() {
    api /v1/log -f -d '{"message":"go","type":"job.start","job":"20","fields":{"scheduler":"slurm","user":"ann","nodes":"n3"}}'
}

is_heard_from_n3() {
    cms log -w n3 hello && grep -q hello live
}

test_expect_success 'ann sees what names her jobs, and what their nodes logged' '
    start_stack && printf "name,cname\\nn1,c0-0c0s0n1\\nn2,\\nn3,\\n" | cms node import - &&
    cms import jobs.txt && post_visible && ann_sees "$VISIBLE" search? && interrogate >before &&
    output_is 2 grep -c "^{\"error" before &&
    as_ann jobs?steps=1 >answer && output_is 3 grep -c "^{" answer &&
    as_ann job?id=7 | grep by-alias && as_ann job?id=7.0 | grep "\"step\":\"0\""
'

test_expect_success 'none of her answers changes when the jobs and records of others arrive' '
    cms import others.txt && post_hidden && count_is 13 secret && interrogate >after && test_cmp before after &&
    cms compact && interrogate >after && test_cmp before after
'

test_expect_success 'the others see their own, and a user is known by name or by uid' '
    api "/v1/search?as_role=user&as_name=cat" >answer && output_is "secret-recycled secret-successor" messages <answer &&
    api "/v1/search?as_role=user&as_name=1001&as_uid=1001" >answer && output_is "$VISIBLE" messages <answer &&
    output_is "{\"count\":0}" api "/v1/search?count=1&as_role=user&as_name=ann%27%20OR%201--&as_uid=7"
'

test_expect_success 'the states of nodes are not hers to select by' '
    as_ann search?node_state=down | grep "permission denied"
'

test_expect_success 'a tail follows the same rules, and its cursors tell nothing but resume' '
    as_ann "tail?limit=0&until=0s" | jq -r "select(.cursor).cursor" >cursors &&
    api "/v1/tail?limit=0&until=0s" | jq -r "select(.cursor).cursor" | cut -d - -f 1 >journal &&
    ! grep -F -f journal cursors && output_is 2 sh -c "sort -u cursors | wc -l" &&
    post_hidden && post_visible && restart_manager &&
    ann_sees "$VISIBLE" "tail?until=0s&cursor=$(head -n 1 cursors)" && ! grep gap answer &&
    ann_sees "" "tail?until=0s&regex=(a%2B)%2B$&cursor=$(head -n 1 cursors)" && ! grep warning answer &&
    as_ann "tail?until=0s&cursor=$(head -n 1 journal)-0000000000000001" | grep "^{\"gap"
'

test_expect_success 'a running tail takes in a new job, and ends without the database' '
    in_background as_ann tail?limit=0 -N >live && tail_pid=$! && wait_until grep cursor live &&
    cms log -w n3 secret-live && start_job_on_n3 && wait_until is_heard_from_n3 &&
    kill_daemon mariadbd TERM && wait_until is_gone $tail_pid && tail -n 1 live | grep "^{\"error" &&
    ! grep secret live && as_ann tail? | grep "^{\"error"
'

test_done
