#!/bin/sh
test_description='cms import reads each format as people save it'
. "$(dirname "$0")/lib.sh"

export TZ=UTC

# shown HOST: its records, with all that a file decides but the host.
shown() {
    cms search -w "$1" --json | jq -c '[.time, .source, .program, .pid, .facility, .severity, .fields, .message]'
}

# save_as WAY FILE: prints the file as it may have been saved.
save_as() {
    case $1 in
    crlf) sed 's/$/\r/' "$2" ;;
    bom) printf '\357\273\277' && cat "$2" ;;
    cut) head -c -1 "$2" ;;
    gz | stdin) gzip -c "$2" ;;
    *) cat "$2" ;;
    esac
}

# imports_alike NAME [OPTION]...: however NAME.log is saved, it gives NAME.expected. HOST in it is replaced.
imports_alike() {
    name=$1 && shift
    for way in plain crlf bom cut gz stdin; do
        host=$name-$way
        sed "s/HOST/$host/" "$name.log" >named && save_as "$way" named >"saved.$way" &&
            if test "$way" = stdin; then
                cms import -w "$host" "$@" - <saved.stdin
            else
                cms import -w "$host" "$@" "saved.$way"
            fi &&
            shown "$host" >actual && test_cmp "$name.expected" actual || return 1
    done
}

# post ROUTE BODY: prints the status, and leaves the answer in ./answer.
post() {
    printf '%b' "$2" | api "$1" --data-binary @- -o answer -w '%{http_code}'
}

answer_has() {
    output_is "$2" jq -c "$1" answer
}

cat >syslog.log <<'EOF'
Dec 31 23:59:58 HOST sshd[7]: old year
a line without a stamp

Jan  1 00:00:02 HOST kernel: new year
<27>1 2006-01-01T00:00:03Z HOST slurmd 9 - [job@1 id="4"] precise
EOF
cat >syslog.expected <<'EOF'
["2005-12-31T22:59:58.000000Z","syslog","sshd","7","user","notice",null,"old year"]
["2005-12-31T22:59:58.000000Z","syslog",null,null,"user","notice",null,"a line without a stamp"]
["2005-12-31T23:00:02.000000Z","syslog","kernel",null,"user","notice",null,"new year"]
["2006-01-01T00:00:03.000000Z","syslog","slurmd","9","daemon","err",{"job@1.id":"4"},"precise"]
EOF
cat >dmesg.log <<'EOF'
kern  :warn  : [Sun Feb 23 16:24:18 2025] NVRM: Xid 119
kern  :err   : [Sun Feb 23 16:24:19 2025]  indented
EOF
cat >dmesg.expected <<'EOF'
["2025-02-23T16:24:18.000000Z","syslog","kernel",null,"kern","warning",null,"NVRM: Xid 119"]
["2025-02-23T16:24:19.000000Z","syslog","kernel",null,"kern","err",null," indented"]
EOF
cat >console.log <<'EOF'
2025-02-23 16:24:18 Kernel panic - not syncing
Rebooting
EOF
cat >console.expected <<'EOF'
["2025-02-23T16:24:18.000000Z","console",null,null,"user","notice",null,"2025-02-23 16:24:18 Kernel panic - not syncing"]
["2025-02-23T16:24:18.000000Z","console",null,null,"user","notice",null,"Rebooting"]
EOF
cat >journal.log <<'EOF'
{"__REALTIME_TIMESTAMP":"1740327858000001","_HOSTNAME":"HOST","_COMM":"nhc","_PID":"5","PRIORITY":"3","MESSAGE":"bad"}
{"__REALTIME_TIMESTAMP":"1740327859000000","_HOSTNAME":"HOST","SYSLOG_FACILITY":"3","MESSAGE":[99,97,102,233]}
EOF
cat >journal.expected <<'EOF'
["2025-02-23T16:24:18.000001Z","syslog","nhc","5","user","err",null,"bad"]
["2025-02-23T16:24:19.000000Z","syslog",null,null,"daemon","notice",null,"caf\\xe9"]
EOF
cat >export.log <<'EOF'
{"time":"2025-02-23T16:24:18Z","source":"app","host":"HOST","fields":{"k":"v"},"message":"two\nlines"}
{"time":"2025-02-23T16:24:19Z","host":"HOST","message":"x","count":3,"origin":"udp:10.0.0.7","trusted":false}
EOF
cat >export.expected <<'EOF'
["2025-02-23T16:24:18.000000Z","app",null,null,"user","notice",{"k":"v"},"two\nlines"]
["2025-02-23T16:24:19.000000Z","syslog",null,null,"user","notice",null,"x"]
EOF

test_expect_success 'start a stack' 'set_clock 2026-01-02T12:00:00Z && start_stack'
test_expect_success 'a syslog file' 'imports_alike syslog --year 2005 --tz Europe/Paris'
test_expect_success 'dmesg' 'imports_alike dmesg'
test_expect_success 'a console log' 'imports_alike console --format console'
test_expect_success 'journalctl -o json' 'imports_alike journal'
test_expect_success 'an export' 'imports_alike export && count_is 4 -w export-plain'

test_expect_success 'lines that fit no format are counted' 'status_is .intake.unparsed 6'

test_expect_success 'without --year, a file that spans New Year ends now' '
    sed "s/HOST/guessed/; /precise/d" syslog.log | cms import -w guessed - &&
    output_is "2025 2025 2026" sh -c "cms export -w guessed | jq -r .time[:4] | xargs"
'

test_expect_success 'an export comes back the same, origin and trust included' '
    cms export >exported && start_stack second && cms import exported &&
    jq -c "del(.received)" exported | sort >expected &&
    cms export | jq -c "del(.received)" | sort >actual &&
    test_cmp expected actual && grep -q "udp:10.0.0.7.,.trusted.:false" actual
'

test_expect_success 'a writer cannot choose the origin of what it imports' '
    (umask 077 && echo writer-secret >"$STACK/writer.token") &&
    edit_config "{ print } /tokens = /{ print ENVIRON[\"A\"] }" \
        "{ name = \"w\"; file = \"writer.token\"; role = \"writer\"; }," && reload_manager &&
    curl -fsS -H "Authorization: Bearer writer-secret" --data-binary @export.log \
        "http://127.0.0.1:$HTTP_PORT/v1/import" &&
    cms export -w HOST | jq -r .origin | uniq >actual && output_is http:127.0.0.1 cat actual
'

test_expect_success 'the year carries on through a file of many parts' '
    { seq -f "Dec 31 23:59:59 long app: line %g of the old year" 200000 &&
        echo "Jan  1 00:00:00 long app: the end"; } >long.log &&
    cms import --year 2010 long.log &&
    count_is 200000 -w long --since 2010-12-31 --until 2011-01-01 &&
    count_is 1 -w long --since 2011-01-01
'

test_expect_success 'a repeated batch is answered again and stored once' '
    for route in import log; do
        for try in 1 2; do
            output_is 200 post "/v1/$route?client=$route&batch=1" "{\"message\":\"once by $route\"}" &&
                answer_has .accepted 1 || return 1
        done &&
        count_is 1 "once by $route" || return 1
    done
'

test_expect_success 'bad parameters are refused by name, and nothing is stored' '
    for query in colour=red format=csv year=05 tz=../UTC state=junk batch=1 "client=a&batch=0"; do
        output_is 400 post "/v1/import?$query" refused &&
            grep -e "${query%%=*}" -e "${query#*=}" -e batch answer || return 1
    done &&
    output_is 400 post "/v1/log?format=syslog" "{\"message\":\"refused\"}" &&
    count_is 0 refused
'

test_expect_success 'a bad line of /v1/log costs only itself' '
    output_is 200 post /v1/log "{\"message\":\"\0377\"}\n\n{\"message\":\"survivor\",\"origin\":\"x\"}\r\n{" &&
    answer_has "[.accepted, .rejected, .errors[].line]" "[1,2,1,4]" && grep "not UTF-8" answer &&
    cms search survivor --json >answer && answer_has "[.source, .origin[:5], .trusted]" "[\"app\",\"unix:\",true]" &&
    output_is 400 post /v1/log "{}" && answer_has .error "\"\\\"message\\\" is missing\"" &&
    status_is .intake.rejected 3
'

test_expect_success SHARED_DATA 'Linux_2k.log agrees with its CSV' '
    cms import --year 2005 "$SHARED_DATA/loghub/Linux_2k.log" &&
    cms export --until 2005-09-01 |
        "$SOURCE_DIR/tests/e2e/import/loghub.py" "$SHARED_DATA/loghub/Linux_2k.log_structured.csv"
'

# Loghub put four columns before each syslog line.
test_expect_success SHARED_DATA 'the Thunderbird lines agree with their CSV' '
    cut -d " " -f 5- "$SHARED_DATA/loghub/Thunderbird_2k.log" | cms import --year 2005 --tz America/Los_Angeles - &&
    cms export --since 2005-11-01 --until 2005-12-01 |
        "$SOURCE_DIR/tests/e2e/import/loghub.py" "$SHARED_DATA/loghub/Thunderbird_2k.log_structured.csv"
'

test_expect_success SHARED_DATA 'real kernel logs are detected, and lose no line' '
    for name in kmsg oom-cgroup xid-119 xid-decode-iso; do
        file=$SHARED_DATA/monitors/kernel/$name.log &&
        cms import -w "$name" "$file" &&
        count_is "$(grep -c "[^ ]" "$file")" -w "$name" -t kernel || return 1
    done
'

test_done
