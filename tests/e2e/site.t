#!/bin/sh
test_description='cms config generate describes a cluster once'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/access-lib.sh"

cat >site.conf <<END
head = "head.example";
head_address = "127.0.0.1";
relays = (
  { host = "relay1"; nodes = "c0-0"; standby = "relay2"; },
  { host = "relay2"; address = "fd00::2"; nodes = "n3"; parent = [ "relay1", "head.example" ]; }
);
config_dir = "$HOME/etc";
agent = { spool_size = "8M"; };
on_head = { database = { name = "it's \"ours\""; }; logmgr = { inputs = ( { type = "udp"; port = 1514; } ); }; };
on_relays = { logmgr = { journal = { max_size = "16G"; }; }; };
END

# has HOST TEXT: its cms.conf, on one line.
has() {
    tr -s ' \n' ' ' <"cms-site/hosts/$1/cms.conf" | grep -F -- "$2"
}

# refuses SITE_TEXT CAUSE
refuses() {
    echo "$1" >bad.conf && fails_with "$2" cms config generate -o bad bad.conf && test ! -e bad
}

test_expect_success 'each node is sent to its relay, by any name, and the rest to the head' '
    start_stack && fails_with "inventory: it is empty" cms config generate site.conf &&
    printf "name,cname\nn1,c0-0c0s0n1\nn2,c0-0c0s0n2\nn3,c1-0c0s0n1\nlogin1,\nrelay1,\n" | cms node import - &&
    cms config generate site.conf | grep "Relays: 2. Agents: 5" &&
    has n2 "managers = [ \"https://relay1:8514\", \"https://[fd00::2]:8514\" ];" &&
    has n3 "managers = [ \"https://[fd00::2]:8514\" ];" && has login1 "managers = [ \"https://127.0.0.1:8514\" ];" &&
    has relay2 "parent = [ \"https://relay1:8514\", \"https://127.0.0.1:8514\" ];" &&
    has relay1 "relays = [ \"relay2\" ];" && has relay1 "agent = { name = \"relay1\";" && ! has relay2 "agent =" &&
    grep "target=\"relay1\"" cms-site/hosts/n1/rsyslog.conf
'

test_expect_success 'the site file adds to what is generated' '
    has n1 "spool_size = \"8M\";" && has relay2 "dir = \"/var/lib/cms/journal\"; max_size = \"16G\";" &&
    has head.example "\"relp\"" && has head.example "\"udp\"" && has head.example "s \\\"ours\\\"\";"
'

test_expect_success 'the script makes private keys, once' '
    output_is "Certificates made: 7" cms-site/make-credentials &&
    output_is "Certificates made: 0" cms-site/make-credentials &&
    output_is "600 700" echo $(stat -c %a cms-site/hosts/n1/host.key cms-site/authority) &&
    openssl verify -CAfile cms-site/hosts/n1/ca.pem -purpose sslserver -verify_ip fd00::2 cms-site/hosts/relay2/host.pem &&
    fails_with "certificate purpose" openssl verify -CAfile cms-site/hosts/n1/ca.pem -purpose sslserver \
        cms-site/hosts/n1/host.pem
'

test_expect_success 'every file passes its own program' '
    for check in logmgrd:head.example stated:head.example triggerd:head.example logmgrd:relay1 logmgrd:relay2 \
        agent:relay1 agent:n1 agent:login1; do
        ln -sfn "cms-site/hosts/${check#*:}" etc && "cms-${check%:*}" --check --config etc/cms.conf &&
            rsyslogd -N1 -f "$HOME/etc/rsyslog.conf" || return
    done
'

test_expect_success 'nothing is overwritten unasked' '
    cms config generate site.conf | grep "0 new, 0 replaced, 15 unchanged" &&
    echo "# mine" >>cms-site/hosts/n1/cms.conf && rm cms-site/hosts/n2/cms.conf &&
    fails_with "would change cms-site/hosts/n1/cms.conf" cms config generate site.conf &&
    cms config generate --force --dry-run site.conf && has n1 "# mine" && test ! -e cms-site/hosts/n2/cms.conf &&
    cms config generate --force site.conf | grep "1 new, 1 replaced" && ! has n1 "# mine"
'

test_expect_success 'a new address gets a new certificate, and a removed node a warning' '
    sed "s/fd00::2/fd00::3/; \$a nodes = \"n[1-3],relay1\";" site.conf >moved.conf &&
    cms config generate --force moved.conf 2>said && grep "no longer has: login1$" said &&
    output_is "Certificates made: 1" cms-site/make-credentials
'

test_expect_success 'it works without a daemon, on a file as Windows saves it' '
    printf "\357\273\277head = \"h\";\r\nrelays = ( { host = \"r\"; nodes = \"x[01-12]\"; } );" >windows.conf &&
    cms --config absent.conf config generate --no-inventory -o other windows.conf | grep "Agents: 12" &&
    test -f other/hosts/x07/cms.conf
'

test_expect_success 'mistakes are named, and nothing is written' '
    head="head = \"h\";" &&
    refuses "" "head" && refuses "head = \"../h\";" "not a host name" && refuses "head = \"10.0.0.1\";" head_address &&
    refuses "$head head_address = \"10.0.0.1:8514\";" "a port goes in" &&
    refuses "$head on_head = { logmngr = { }; };" "bad.conf:1: .*logmgr" &&
    refuses "$head relays = ( { host = \"r\"; nodes = \"n[1-9]\"; } );" "n\[4-9\]" &&
    refuses "$head relays = ( { host = \"r\"; nodes = \"n1\"; }, { host = \"s\"; nodes = \"c0-0\"; } );" \
        "n1 already belongs to the relay r" &&
    refuses "$head relays = ( { host = \"r\"; parent = \"q\"; } );" "neither the head nor a relay" &&
    refuses "$head relays = ( { host = \"r\"; parent = \"s\"; }, { host = \"s\"; parent = \"r\"; } );" circle
'

test_done
