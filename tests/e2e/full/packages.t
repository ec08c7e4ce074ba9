#!/bin/sh
test_description='the packages, in a clean Debian: as an ordinary user, and under systemd as doc/install.md says'
. "$(dirname "$0")/../lib.sh"
. "$SOURCE_DIR/tests/e2e/full/packages/machine.sh"

if ! test_have_prereq ROOT || test "$(dpkg --print-architecture)" != amd64; then
    skip_all='debootstrap needs root, and the emulated machine Debian on amd64'
    test_done
fi

clone="$PWD/my cms"
services='cms-logmgrd cms-stated cms-triggerd cms-agent'

# step HEADING N: the Nth block of commands under that heading of the manual.
step() {
    awk -v heading="## $1" -v wanted="$2" '/^## / { here = $0 == heading }
        /^```$/ { inside = 0 } inside { print; found = 1 } here && /^```sh$/ { inside = ++count == wanted }
        END { if (!found) print "false" }' "$SOURCE_DIR/doc/install.md"
}

# as_account USER COMMAND, in the machine.
as_account() {
    in_machine "runuser -u $1 -- $2"
}

# None has failed, or been restarted by systemd.
all_run() {
    output_is "$(printf 'NRestarts=0\nActiveState=active')" in_machine \
        "systemctl show -p NRestarts -p ActiveState $services | grep . | sort -ru"
}

test_expect_success 'make deb leaves a clone clean' '
    "$SOURCE_DIR/init/install-deps.sh" deb-test &&
    git init -q --bare origin && git --git-dir=origin --work-tree="$SOURCE_DIR" add --all &&
    git --git-dir=origin --work-tree="$SOURCE_DIR" -c user.name=test -c user.email=test@cms.invalid commit -qm tree &&
    git clone -q origin "$clone" && make -s -C "$clone" deb && output_is "" git -C "$clone" status --porcelain &&
    mkdir debs && cp "$clone"/build/deb/*.deb "$clone"/build/deb/*.changes "$clone"/build/deb/*.buildinfo debs
'

test_expect_success 'lintian has no error or warning' '
    lintian --allow-root --fail-on error,warning debs/*.changes
'

test_expect_success 'installed from the clone, it logs and searches with the clone gone' '
    make -s -C "$clone" install B=build/deb/objects PREFIX="$PWD/opt" &&
    make -s -C "$clone" install B=build/deb/objects DESTDIR="$PWD/staged" && rm -rf "$clone" &&
    (PATH=$PWD/opt/bin:/usr/bin:/bin && start_stack && cms log "from a clone" && count_is 1 "from a clone")
'

test_expect_success 'the node package brings nothing of a database, and no tracing library' '
    make_root && cp -a debs/*.deb staged root/root && in_root "apt install ./cms-node_*.deb" &&
    in_root "dpkg-query -W" >installed && grep ^cms-node installed && test -x root/bin/kill &&
    ! grep -E "maria|mysql|relp|babeltrace|lttng|curl" installed
'

test_expect_success 'alone, its agent reports to a head, and an ordinary user logs through it' '
    export CMS_CONFIG="$PWD/stack/cms.conf" && cms token create agents -w n1 --dir root/etc/cms &&
    address=$(grep -o "127.0.0.1:[0-9]*" "$CMS_CONFIG") &&
    echo "client = { managers = \"$address\"; token_file = \"n1.token\"; };
        agent = { name = \"n1\"; kmsg = false; monitors = { enabled = false; }; };" >root/etc/cms/cms.conf &&
    in_background in_root "cms-agent & until test -e /run/stop; do sleep 0.1; done" &&
    wait_until test -S root/run/cms/agent.sock && as_user "cms log from a node" &&
    wait_until count_is 1 -w n1 "from a node" && wait_until output_is n1 cms nodes --state up --nodeset &&
    : >root/run/stop && wait $! && rm -r root/etc/cms/* root/run/cms root/var/lib/cms-agent && cms down
'

test_expect_success 'with the server package, an ordinary user runs cms up, log and search' '
    in_root "apt install ./cms-server_*.deb" &&
    as_user "cms up; cms log hello there; cms search --raw hello; cms sql \"SELECT 6 * 7\"; cms down" >out &&
    grep -x "hello there" out && grep -x 42 out
'

test_expect_success 'a program builds with the development package, and logs' '
    in_root "apt install ./libcms*.deb ./cms-trace_*.deb gcc libc6-dev pkgconf" &&
    cat >root/home/user/hello.c <<-END &&
	#include <cms/cms.h>
	#include <cms/trace.h>
	int main(void) { struct cms *cms = cms_open(0, 0); return cms_log(cms, 3, "c", "from C", 0) || cms_flush(cms, 0); }
	END
    as_user "cc hello.c \$(pkg-config --cflags --libs cms cms-trace); cms up; ./a.out; cms search \"from C\"; cms down
        cms trace summarize --help"
'

test_expect_success 'systemd accepts the units' '
    in_root "$(step "The head" 1)" &&
    in_root "apt install systemd-sysv exim4-daemon-light lttng-tools munge openssl slurm-client slurmctld sudo" &&
    in_root "systemd-analyze verify --man=no /lib/systemd/system/cms-*.service" >out 2>&1 && test_must_be_empty out &&
    in_root "systemd-analyze security --offline=true --threshold=20 cms-logmgrd.service cms-stated.service" >/dev/null
'

test_expect_success 'after a boot nothing runs; then the steps for the head reach a first search' '
    make_disk head1 && boot && output_is "" in_machine "systemctl list-units --no-legend \"cms-*\"" &&
    in_machine "$(step "The head" 2)" | tee out && grep "head1.*first light" out &&
    wait_until 120 in_machine "cms status" | grep "^triggerd.*: ok" &&
    in_machine "mariadb -u cms_reader --password=\$(cat /etc/cms/database-reader.password) cms -e \"SELECT 1 FROM log\""
'

test_expect_success 'a reload opens port 514, and one of a bad file fails and changes nothing' '
    in_machine "sed -i \"/port = 514;/s/#//\" /etc/cms/cms.conf; systemctl reload cms-logmgrd" &&
    wait_until 120 in_machine "logger -n localhost -T -P 514 by tcp; cms search -e \"by t.p\"" &&
    in_machine "echo } >>/etc/cms/cms.conf" && ! in_machine "systemctl reload cms-logmgrd" &&
    in_machine "sed -i \\\$d /etc/cms/cms.conf; logger -n localhost -d -P 514 by udp" &&
    wait_until 120 in_machine "cms search \"by udp\""
'

test_expect_success 'after the steps for the nodes, the agent sends its health and the kernel log' '
    in_machine "printf \"name\\nhead1\\nn1\\n\" >nodes.csv" && in_machine "$(step "The nodes" 1)" &&
    in_machine "$(step "The nodes" 2)" && in_machine "$(step "The nodes" 3)" &&
    wait_until 120 in_machine "cms search -w head1 -t kernel \"Linux version\"" &&
    wait_until 120 output_is head1 in_machine "cms nodes --state up --nodeset" &&
    in_machine "cms trigger list" | grep gpu && all_run
'

test_expect_success 'the agent sees the mounts that the node sees' '
    in_machine "cmp /proc/1/mountinfo /proc/\$(systemctl show -P MainPID cms-agent)/mountinfo"
'

cat >site-rule.conf <<'END'
triggers = ( { name = "try"; match = { regex = "^try (the )?actions"; };
  actions = ( { state = "drain"; reason = "tried"; }, { mail = "user"; subject = "a mail from the rule"; },
              { exec = [ "/bin/sh", "-c", "sudo -n id -un; id -un" ]; timeout = "2m"; } ); } );
END

test_expect_success 'a rule drains a node, mails through a set-uid sendmail, and uses sudo' '
    put_file site-rule.conf /etc/cms/rules/try.conf && in_machine "cms trigger reload
        echo \"cms-trigger ALL = NOPASSWD: /usr/bin/id\" >/etc/sudoers.d/cms; cms log -w n1 try the actions" &&
    wait_until 120 output_is n1 in_machine "cms nodes --state drain --nodeset" &&
    wait_until 120 in_machine "grep \"a mail from the rule\" /var/mail/user" &&
    wait_until 120 in_machine "cms trigger history try --json | grep -F \"root\\ncms-trigger\""
'

test_expect_success 'the trigger user can touch neither the journal, the key, the database nor the other sockets' '
    for secret in "ls /var/lib/cms/journal" "cat /etc/cms/host.key"; do
        as_account cms "$secret" >/dev/null && as_account cms-trigger "$secret" | grep "Permission denied" || return
    done &&
    as_account cms "mariadb -u cms -e \"USE cms\"" && as_account cms-trigger "mariadb -u cms" | grep "Access denied" &&
    as_account cms-trigger "rm -f /run/cms/logmgrd.sock" | grep "not permitted"
'

cat >slurm.conf <<'END'
ClusterName=test
SlurmctldHost=head1
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
MessageTimeout=60
NodeName=n2 NodeAddr=127.0.0.1 State=DRAIN Reason=slurm-said-so
PartitionName=main Nodes=ALL
END
echo 'client = { managers = "https://head1:8514"; tls = { ca_file = "/etc/cms/ca.pem"; }; munge = true; };' >munge.conf

# Slurm resolves no name on a machine whose only address is 127.0.0.1.
test_expect_success 'confined, the mirror polls Slurm and the manager takes MUNGE credentials' '
    put_file slurm.conf /etc/slurm/slurm.conf && put_file munge.conf /tmp/munge.conf &&
    in_machine "ip address add 192.0.2.1/32 dev lo; systemctl start slurmctld
        sed -i \"s/access = {/stated = { slurm = { }; }; & munge = true;/\" site.conf
        cms config generate --force site.conf; cp cms-site/hosts/head1/cms.conf /etc/cms
        systemctl restart cms-logmgrd cms-stated" &&
    wait_until 180 in_machine "cms nodes -w n2 | grep slurm-said-so" &&
    as_account user "cms --config /tmp/munge.conf log by munge" && in_machine "cms search --json by munge" | grep munge:user &&
    in_machine "rm /etc/slurm/slurm.conf; sed -i \"s/stated = { slurm = { }; };//\" site.conf
        cms config generate --force site.conf; cp cms-site/hosts/head1/cms.conf /etc/cms"
'

test_expect_success 'confined, the agent steers LTTng and summarises the scheduler with perf' '
    in_machine "cms trace start -w head1 --timeout 5m" &&
    wait_until 180 in_machine "cms search -n 1 --source trace --type trace.summary" &&
    in_machine "cms trace stop -w head1 --timeout 5m"
'

test_expect_success 'all start again at a boot' '
    reboot_machine && all_run && wait_until 120 in_machine "cms status" && in_machine "cms search \"first light\""
'

test_expect_success 'an upgrade restarts the daemons, and keeps the configuration and the logs' '
    in_machine "systemctl show -P MainPID $services | grep . >before; cp /etc/cms/cms.conf kept
        dpkg -i cms-server_*.deb cms-node_*.deb; cmp kept /etc/cms/cms.conf
        ! systemctl show -P MainPID $services | grep -xFf before" &&
    all_run && in_machine "cms search \"first light\""
'

test_expect_success 'a purge stops them, and loses not even what the database has yet to get' '
    in_machine "systemctl stop mariadb.socket mariadb; cms log only in the journal; dpkg --purge cms-server cms-trace cms-node" &&
    output_is "" in_machine "systemctl list-units --no-legend --state=active \"cms-*\"" &&
    in_machine "dpkg -i cms-server_*.deb cms-node_*.deb; systemctl start mariadb $services" &&
    wait_until 120 in_machine "cms search \"first light\"; cms search \"only in the journal\""
'

test_expect_success 'on a node with nothing of a head, the agent starts with its generated folder' '
    in_machine "systemctl stop $services; dpkg --purge cms-server; rm -r /run/cms
        mv /var/lib/cms head-state; mv /etc/cms head-config; cp -r cms-site/hosts/n1 /etc/cms
        systemctl start cms-agent; cms log spooled; systemctl stop cms-agent
        rm -r /var/lib/cms /etc/cms; mv head-state /var/lib/cms; mv head-config /etc/cms"
'

test_expect_success 'the services of make install take over from the packages' '
    in_machine "dpkg --purge cms-node; rm -r /run/cms; cp -a staged/usr/local /usr" &&
    in_machine "$(step "From the source" 1 | sed "1,/^make /d")" &&
    in_machine "systemctl daemon-reload; systemctl start $services" && all_run &&
    in_machine "cms search \"first light\""
'

test_done
