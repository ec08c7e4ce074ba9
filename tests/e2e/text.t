#!/bin/sh
test_description='quotes, SQL, escapes, NULs and invalid UTF-8 stay text in every part of a record'
. "$(dirname "$0")/lib.sh"

# Every byte value, then what could pass for an escape or end a statement.
python3 - <<'PYTHON'
import base64, json
tail = b"'; DROP TABLE block; -- \\x41 \\u005cx41 \\ \"],\n[\" ? \xf0\x9f\x98\x80 \xed\xa0\x80"
message = bytes(range(256)) + tail
name = "a'\"\\?\x1b[2J\u00e9\U0001f600"
open("message", "wb").write(message + b"\n")
open("name", "w").write(name + "\n")
shown = message.decode(errors="backslashreplace").encode()
open("message.hex", "w").write(shown.hex().upper() + "\n")
open("name.hex", "w").write("\t".join([name.encode().hex().upper()] * 6) + "\n")
record = dict.fromkeys(["host", "program", "pid", "msgid", "type", "job"], name)
record.update(fields={"k": name}, message_base64=base64.b64encode(message).decode())
open("record", "w").write(json.dumps(record) + "\n")
PYTHON

test_expect_success 'the message comes back byte for byte' '
    start_stack && api /v1/log --data-binary @record && cms search --raw >got && test_cmp message got
'

test_expect_success 'names come back as sent' '
    for key in host program pid msgid type job fields.k; do
        cms search --json | jq -r ".$key" >got && test_cmp name got || return
    done
'

test_expect_success 'the view shows the same, with invalid bytes in hex' '
    cms sql "SELECT HEX(message) FROM log" >got && test_cmp message.hex got &&
    cms sql "SELECT HEX(host), HEX(program), HEX(pid), HEX(type), HEX(job), HEX(JSON_VALUE(fields, \"\$.k\")) FROM log" >got &&
    test_cmp name.hex got
'

test_expect_success 'such text can be searched for' '
    count_is 1 "; DROP TABLE block; --" && count_is 1 "$(printf "\376\377")" && count_is 1 "\\u005cx41" &&
    count_is 0 "\\xfe" && count_is 1 -t "$(cat name)" && count_is 1 --field "k=$(cat name)"
'

test_expect_success 'no output but --raw holds a control character' '
    for options in "" --json --nodeset "--by host,program,type,fields.k,pattern" "--json --with-pattern"; do
        cms search $options >got && iconv -f UTF-8 -t UTF-8 got >/dev/null &&
        tr -dc "\000-\010\013-\037\177" <got >controls && test_must_be_empty controls || return
    done
'

test_expect_success 'hostile syslog costs no other message, and is counted' '
    printf "<13>1 - h\377st pr\033g - - [a b=\"\376\"] odd \375\n<13>1 - good p - - - plain\n" >wire &&
    bash -c "cat wire >/dev/tcp/127.0.0.1/$SYSLOG_PORT" && wait_until count_is 2 --source syslog &&
    output_is 2 cms sql "SELECT COUNT(*) FROM log WHERE source = \"syslog\" AND LENGTH(CONCAT(host, message)) > 5" &&
    status_is .intake.bad_text 2
'

test_expect_success 'a window of the largest messages is stored, and the view reads it' '
    head -c 7000000 /dev/urandom | tr -d "\n\r" | fold -b -w 65536 | head -n 100 >large &&
    cms log --timeout 2m -t large <large && cms search --raw -t large >got && test_cmp large got &&
    output_is 100 cms sql "SELECT COUNT(message) FROM log WHERE program = \"large\""
'

test_done
