#!/bin/sh
test_description='every program works with a database that requires TLS, and names the setting that is wrong'
. "$(dirname "$0")/../lib.sh"
. "$SOURCE_DIR/tests/e2e/inputs-lib.sh"

TRUSTED='ca_file = "../ca.pem";'

admin() {
    cms sql --config "$STACK/admin.conf" "$@"
}

prepare() {
    cms database prepare --admin-user dba --admin-password-file dba "$@"
}

# use HOST [TLS_KEYS]: rewrites the stack's database group. $ACCOUNT and $MORE_HOSTS vary it.
use() {
    edit_config '/^database/ { skip = 1 } !skip { print } /^};/ { skip = 0 }' && cat >>"$CMS_CONFIG" <<END
database = {
  host = [ "$1" ${MORE_HOSTS:-} ]; port = $port; name = "site"; ${2+tls = { $2 \};}
  ${ACCOUNT:-user = \"site\"; password_file = \"password\";}
};
END
}

# fails_with PATTERN COMMAND...
fails_with() {
    pattern=$1 && shift && test_expect_code 2 "$@" 2>err && cat err && grep -q "$pattern" err
}

stop_daemons() {
    stop_followers && kill_daemon logmgrd TERM
}

# Not by cms up, which would wait for their database. The trigger daemon reaches it only through a mirror.
daemons_say() {
    in_background cms-logmgrd 2>manager.log && manager=$! && in_background cms-stated --mirror 1 2>mirror.log && mirror=$! &&
        wait_until grep "$1" manager.log && wait_until grep "$1" mirror.log && fails_with "$1" cms search kept &&
        cms log -t waited "$1" && kill "$manager" "$mirror" && wait "$manager" "$mirror"
}

commands_say() {
    fails_with "$1" cms sql 'SELECT 1' && fails_with "$1" prepare
}

all_say() {
    commands_say "$1" && daemons_say "$1"
}

# works WORD: a record and a change of state are stored by daemons that have just logged in.
works() {
    resume_stack && cms log -t kept "$1" && count_is 1 -t kept "$1" &&
        cms node set n1 --state drain --reason "$1" && output_is "$1" cms sql 'SELECT reason FROM nodes' && stop_daemons
}

test_expect_success 'a server with a port, a certificate and an administrator' '
    start_stack && cms down && cp "$CMS_CONFIG" "$STACK/admin.conf" && make_certificates && port=$(free_port) &&
    printf "%s\n" "[mysqld]" skip-networking=0 bind-address=127.0.0.1 "port=$port" "ssl-ca=$PWD/ca.pem" \
        "ssl-cert=$PWD/manager.pem" "ssl-key=$PWD/manager.key" >>"$STACK/my.cnf" && resume_stack &&
    admin "CREATE USER dba IDENTIFIED BY \"s3cret\"; GRANT ALL ON *.* TO dba WITH GRANT OPTION" && echo s3cret >dba
'

test_expect_success 'with tls, both accounts are made to require it, and the daemons work' '
    use localhost "$TRUSTED" && prepare | grep "up to date" &&
    output_is "$(printf "site\nsite_reader")" admin "SELECT user FROM mysql.user WHERE ssl_type = \"ANY\" ORDER BY 1" &&
    set_setting triggerd lease \"main\" && stop_daemons && resume_stack && printf "name\nn1\n" | cms node import - &&
    wait_until output_is 1 cms sql "SELECT COUNT(*) > 0 FROM trigger_state" && works first &&
    cms sql "SHOW STATUS LIKE \"Ssl_version\"" | grep TLS
'

test_expect_success 'without tls, such an account is refused' '
    use localhost && all_say "Access denied.*may need database.tls"
'

# MySQL then has no password in its cache, and sends a key for it.
test_expect_success 'an account that does not require it works without' '
    admin "ALTER USER site REQUIRE NONE; FLUSH PRIVILEGES" && works plain
'

test_expect_success 'a server that requires it refuses all, and records wait' '
    admin "SET GLOBAL require_secure_transport = ON" && all_say "\(set\|may need\) database.tls" &&
    use localhost "$TRUSTED" && prepare && works secure &&
    output_is 2 cms sql "SELECT COUNT(*) FROM log WHERE program = \"waited\""
'

test_expect_success 'a certificate for another name' '
    use 127.0.0.1 "$TRUSTED" && all_say "certificate is not for the name .127.0.0.1"
'

test_expect_success 'one from another authority' '
    use localhost "" && all_say "certificate.*check database.tls.ca_file" &&
    use localhost "ca_file = \"../forged.pem\";" && commands_say "certificate.*check database.tls.ca_file"
'

test_expect_success 'a file that is missing or is no certificate' '
    use localhost "ca_file = \"absent.pem\";" && commands_say "cannot read .*absent.pem" &&
    use localhost "ca_file = \"../dba\";" && commands_say "no certificate.*check database.tls.ca_file"
'

test_expect_success 'an account that requires a certificate of ours' '
    admin "ALTER USER site REQUIRE X509" && use localhost "$TRUSTED" && all_say "may need database.tls.cert_file" &&
    use localhost "$TRUSTED cert_file = \"../node.pem\"; key_file = \"../forged.key\";" &&
    commands_say "mismatch.*check database.tls.cert_file and key_file" &&
    use localhost "$TRUSTED cert_file = \"../node.pem\"; key_file = \"../node.key\";" && prepare && works certified
'

test_expect_success 'a host that is away hides neither a refusal nor the host that takes the reader' '
    MORE_HOSTS=", \"localhost:$(free_port)\"" && use localhost "" && commands_say "ca_file; no other host works" &&
    ACCOUNT="user = \"site_reader\"; password_file = \"database-reader.password\";" && use localhost "$TRUSTED" &&
    output_is certified cms sql "SELECT reason FROM nodes"
'

test_done
