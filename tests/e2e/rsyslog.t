#!/bin/sh
test_description='a real rsyslogd forwards with the shipped snippet'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/inputs-lib.sh"

# snippet TITLE PORT IDENTITY: the shipped file with only the action under that title, for our manager.
snippet() {
    TITLE="# $1:" awk '/^    # [A-Z]/ { chosen = index($0, ENVIRON["TITLE"]) }
        /^ *(#?action[(.]|#  )/ { if (!chosen) next; sub(/#/, "") }
        { print }' "$SOURCE_DIR/init/rsyslog-forward.conf" |
        sed "s/target=\"cms.example\" port=\"[0-9]*\"/target=\"127.0.0.1\" port=\"$2\"/; s/cms.example/localhost/
            s|/etc/cms/node|$HOME/$3|g; s|/etc/cms|$HOME|"
}

# start_rsyslog NAME TITLE PORT [IDENTITY]: it reads NAME/log.sock.
start_rsyslog() {
    mkdir "$1" && {
        echo "global(workDirectory=\"$HOME/$1\")" &&
            echo "module(load=\"imuxsock\" SysSock.Use=\"off\")" &&
            echo "input(type=\"imuxsock\" Socket=\"$HOME/$1/log.sock\")" &&
            snippet "$2" "$3" "${4:-node}"
    } >"$1/rsyslog.conf" &&
        rsyslogd -N1 -f "$HOME/$1/rsyslog.conf" &&
        in_background rsyslogd -n -f "$HOME/$1/rsyslog.conf" -i "$HOME/$1/pid" &&
        wait_until test -S "$1/log.sock"
}

# forwards NAME KIND: a thousand lines arrive, each once and as they were logged.
forwards() {
    seq -f "$1 %.0f" 1000 | logger -u "$1/log.sock" -t slurmd --id=77 -p local2.warning && each_once "$1" 1000 &&
        record_is "$1 1000" '[.origin, .program, .pid, .facility, .severity] | join(" ")' \
            "$2:127.0.0.1 slurmd 77 local2 warning"
}

# is_refused NAME PORT IDENTITY
is_refused() {
    refusals=".inputs[] | select(.address | endswith(\":$2\")) | .refused" && before=$(status_value "$refusals") &&
        start_rsyslog "$1" "RELP with TLS" "$2" "$3" && logger -u "$1/log.sock" intruder &&
        wait_until status_is "$refusals > $before" true && kill -s KILL "$(cat "$1/pid")" && count_is 0 intruder
}

test_expect_success 'start a stack with TLS inputs' '
    make_certificates && start_stack &&
    TLS_PORT=$(free_port) && NAMED_PORT=$(free_port) && SIGNED_PORT=$(free_port) && OPEN_PORT=$(free_port) &&
    ca="ca_file = \"$HOME/ca.pem\";" && peers="peers = [ \"*.cluster.example\" ];" &&
    add_input "type = \"tls\"; port = $TLS_PORT; $(tls_group "$ca $peers")" &&
    add_input "type = \"relp\"; port = $NAMED_PORT; $(tls_group "$ca $peers")" &&
    add_input "type = \"relp\"; port = $SIGNED_PORT; $(tls_group "$ca")" &&
    add_input "type = \"relp\"; port = $OPEN_PORT; address = \"127.0.0.1\"; $(tls_group)" &&
    reload_manager
'

test_expect_success 'omrelp, omfwd over TCP, and both with TLS' '
    start_rsyslog plain RELP $RELP_PORT && start_rsyslog named "RELP with TLS" $NAMED_PORT &&
    start_rsyslog stream TCP $SYSLOG_PORT && start_rsyslog sealed TLS $TLS_PORT &&
    forwards plain relp && forwards named relp && forwards stream tcp && forwards sealed tls
'

test_expect_success 'RELP with peers refuses another name and a forged certificate' '
    is_refused wrong-name $NAMED_PORT stranger && is_refused wrong-signer $NAMED_PORT forged
'

test_expect_success 'RELP with only a CA admits any name that it signed, and nothing else' '
    start_rsyslog signed "RELP with TLS" $SIGNED_PORT stranger && forwards signed relp &&
    is_refused unsigned $SIGNED_PORT forged
'

test_expect_success 'RELP without a CA admits anyone, also after other RELP inputs have been replaced' '
    make_certificate ca2 ca2.example && cat ca2.pem >>ca.pem && reload_manager &&
    start_rsyslog anyone "RELP with TLS" $OPEN_PORT forged && forwards anyone relp
'

test_expect_success 'RELP rereads its CA file' '
    make_certificate newcomer n2.cluster.example ca2 &&
    start_rsyslog newer "RELP with TLS" $NAMED_PORT newcomer && forwards newer relp
'

test_expect_success 'RELP with only a CA keeps to the names that the CA may sign' '
    openssl req -x509 -key ca2.key -days 2 -subj /CN=fenced -out fenced.pem \
        -addext "nameConstraints=critical,permitted;DNS:cluster.example" &&
    cp ca2.key fenced.key && cat fenced.pem >>ca.pem && reload_manager &&
    make_certificate inside n3.cluster.example fenced && make_certificate outside laptop.example fenced &&
    start_rsyslog within "RELP with TLS" $SIGNED_PORT inside && forwards within relp &&
    is_refused beyond $SIGNED_PORT outside
'

test_expect_success 'what is logged while the manager is away arrives later' '
    kill_daemon logmgrd && seq -f "queued %.0f" 1000 | logger -u plain/log.sock &&
    resume_stack && each_once queued 1000
'

test_done
