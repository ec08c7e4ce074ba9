#!/bin/sh
test_description='the web page: its files, its routes, and its use in a browser'
. "$(dirname "$0")/lib.sh"
export TZ=UTC

# fetch PATH [CURL_OPTION]...: as a stranger. Prints the status, and leaves the files headers and body.
fetch() {
    fetched=$1 && shift && curl -sS -D headers -o body -w '%{http_code}' "$@" "http://127.0.0.1:$HTTP_PORT$fetched"
}

# histogram PARAMETERS JQ_FILTER
histogram() {
    api "/v1/search?$1" | jq -c "$2"
}

write_inputs() {
    cat >nodes.csv <<END &&
name,cname,state,reason,simulated
n1,c0-0c0s0n0,up,,true
n2,c0-0c0s0n1,down,said <b>down</b>,true
n3,c0-0c0s1n0,up,,true
n4,c0-0c0s1n1,up,,true
x[1-2],x1000c2s3b0n[0-1],up,,true
login,,up,,true
END
    cat >sacct <<END &&
JobID|JobName|User|Submit|Start|End|State|ExitCode|NodeList
7|<b>ocean</b>|nobody||2026-01-04T10:00:00|2026-01-04T11:00:00|NODE_FAIL||n[1-2]
8|ice|bob|2026-01-04T11:50:00|Unknown|Unknown|PENDING|0:0|None assigned
8|ice|bob|2026-01-04T11:50:00|2026-01-04T12:00:00|Unknown|RUNNING|0:0|n[1-2]
8|ice|bob|2026-01-04T11:50:00|2026-01-04T12:00:00|Unknown|SUSPENDED|0:0|n[1-2]
8.0|melt||2026-01-04T12:01:00|2026-01-04T12:01:00|2026-01-04T12:20:00|FAILED|3:0|n1
8|ice|bob|2026-01-04T11:50:00|2026-01-04T12:00:00|2026-01-04T13:00:00|COMPLETED|0:0|n[1-2]
END
    jq -nc '(range(600) | { time: (1767607200 + . | todate), host: "n3", program: "ticker", message: "tick \(.)",
            severity: (if . % 10 == 0 then "warning" else "info" end) }),
        (range(450) | { time: "2026-01-03T00:00:00.000001Z", host: "n4", program: "tied", message: "tie \(.)" }),
        (range(30) | { time: "2026-01-02T00:00:00Z", host: "n4", program: "flood", message: "again" }),
        { time: "2026-01-04T10:59:00Z", host: "n2", program: "kernel", severity: "emerg", message: "Kernel panic - not syncing" },
        { time: "2026-01-04T12:30:00Z", host: "n2", program: "ice", message: "not theirs" },
        (range(2) | { time: "2026-01-04T12:4\(.):00Z", host: "n\(. + 1)", severity: "warning", message: "slow for \(.) s" }),
        { time: "2026-01-04T14:00:00Z", host: "n1", source: "trigger", type: "trigger.fired", message: "it fired",
            fields: { trigger: "gpu-lost" } }' >records
}

test_expect_success 'start a stack with nodes, jobs and lines' '
    write_inputs && start_stack && cms node import nodes.csv && cms import sacct && cms import records &&
    wait_until 30 count_is 1 --nodes n2 --severity err --source state
'

test_expect_success 'a stranger gets each file as it is, and nothing beside them' '
    output_is 200 fetch / && cmp body "$SOURCE_DIR/api/web/index.html" && grep -i "^content-type: text/html" headers &&
    grep "^Content-Security-Policy: default-src .none.*frame-ancestors .none" headers && ! grep unsafe headers &&
    grep nosniff headers && grep "^Referrer-Policy: no-referrer" headers &&
    for file in $(cd "$SOURCE_DIR/api" && find web -name "*.js" -o -name "*.css"); do
        output_is 200 fetch /$file && cmp body "$SOURCE_DIR/api/$file" || return
    done &&
    output_is 404 fetch /web/web.mk && output_is 404 fetch /web/../Makefile --path-as-is &&
    output_is 405 fetch / -d x && output_is 401 fetch /v1/whoami
'

test_expect_success 'HEAD tells the length, and a cached file is checked but not sent again' '
    output_is 200 fetch /web/app.js -I && grep "^Content-Length: $(wc -c <"$SOURCE_DIR/api/web/app.js")" headers &&
    output_is no-cache sed -n "s/^Cache-Control: \\(.*\\)\\r/\\1/p" headers && tag=$(sed -n "s/^ETag: \\(.*\\)\\r/\\1/p" headers) &&
    output_is 304 fetch /web/app.js -H "If-None-Match: W/$tag" && output_is 200 fetch /web/dom.js -H "If-None-Match: $tag"
'

test_expect_success 'a web site cannot post through a forwarded socket' '
    api /v1/log -H "Origin: http://site.invalid" -d "{\"message\":\"posted\"}" | grep "permission denied" &&
    api /v1/log -H "Origin: null" -H "Authorization: x" -d "{\"message\":\"posted\"}" | grep "permission denied" &&
    output_is 200 fetch /v1/log -H "Origin: null" -H "Authorization: Bearer $(cat stack/token)" -d "{\"message\":\"posted\"}" &&
    count_is 1 posted
'

test_expect_success 'nor read through it, by pointing its own name there' '
    for name in site.invalid:8080 localhost.site.invalid 127.0.0.1.site.invalid:80 site.invalid. site.xlocalhost; do
        api /v1/search -H "Host: $name" | grep "permission denied: on a socket" || return
    done &&
    for name in localhost:8080 head.localhost:8080 127.0.0.1:8080 "[::1]:8080" "[::ffff:127.0.0.1]" head ""; do
        api "/v1/search?text=posted" -H "Host: $name" | grep "\"message\":\"posted\"" || return
    done &&
    output_is 200 fetch /v1/whoami -H "Host: head.site.invalid" -H "Authorization: Bearer $(cat stack/token)"
'

test_expect_success 'whoami names the caller' '
    output_is "{\"name\":\"$(id -un)\",\"role\":\"admin\",\"uid\":$(id -u)}" api /v1/whoami
'

test_expect_success 'a histogram takes the shortest round step, and counts repeats' '
    output_is "[600,60000,10,[{\"warning\":6,\"info\":54}]]" \
        histogram "program=ticker&histogram=10" "[.count, .step_ms, (.bars | length), (.bars | map(del(.time)) | unique)]" &&
    output_is 120000 histogram "program=ticker&histogram=9" .step_ms &&
    output_is "[30,1]" histogram "program=flood&histogram=2" "[.count, .step_ms]" &&
    output_is "[2,\"2026-01-05T10:00:01.500000Z\"]" \
        histogram "program=ticker&histogram=5&since=@1767607201.5&until=@1767607204" "[.count, .since]" &&
    output_is "\"2026-01-04T18:30:00.000000Z\"" \
        histogram "program=ticker&histogram=10&since=2026-01-01&until=2026-01-11&tz=Asia/Kolkata" ".bars[].time" &&
    output_is 600 histogram "program=ticker&histogram=2&since=0001-01-01&until=9999-01-01" .count &&
    output_is 600 histogram "program=ticker&histogram=50&received=1&since=1h" .count &&
    output_is "{\"count\":0,\"bars\":[]}" histogram "program=none&histogram=10" . &&
    api "/v1/search?histogram=1" | grep error && api "/v1/search?histogram=9&by=host" | grep "filters alone"
'

test_expect_success 'a histogram holds lines from a clock that is ahead' '
    api /v1/log -f -d "{\"message\":\"early\",\"time\":\"$(date -d 5hours +%FT%TZ)\"}" &&
    output_is "[1,true]" histogram "text=early&since=1m&histogram=20" "[.count, .bars[0].time < .until]"
'

test_expect_success 'the page works in Chromium' '
    TZ=Asia/Kolkata /usr/bin/python3 "$SOURCE_DIR/tests/e2e/web/page.py" >browser.log 2>&1 ||
    { sed "s/^/# /" browser.log >&5 && false; }
'

test_done
