#!/bin/sh
test_description='cms database prepare works on MySQL'
. "$(dirname "$0")/../lib.sh"

run_on mysql prepare

# The user whose name the account has. It cannot be root, who is the administrator.
test_have_prereq !ROOT || AS_OWNER='setpriv --reuid=nobody --regid=nogroup --clear-groups'

as_owner() {
    $AS_OWNER "$@"
}

admin() {
    cms sql --config "$STACK/cms.conf" "$@"
}

write_config() {
    cat <<END
client = { managers = [ "unix:manager.sock" ]; };
database = { socket = "$STACK/db/mariadbd.sock"; name = "site"; user = "$1"; };
logmgr = { listen = [ "unix:manager.sock" ]; journal = { dir = "journal"; }; };
END
}

test_expect_success 'an account without a password needs the plug-in, and the error says how to load it' '
    use_database mysql && start_stack && stop_followers && kill_daemon logmgrd TERM &&
    mkdir bin site && cp "$BUILD_DIR/bin/cms" "$BUILD_DIR/bin/cms-logmgrd" bin && chmod 711 stack/db &&
    { test_have_prereq !ROOT || chown nobody site; } && write_config "$(as_owner id -un)" >site/cms.conf &&
    export CMS_CONFIG="$PWD/site/cms.conf" && test_expect_code 2 bin/cms database prepare --admin-user root 2>err &&
    admin "$(grep -o "INSTALL PLUGIN [^\"]*" err)" && bin/cms database prepare --admin-user root >out &&
    grep "up to date" out && grep "as that user on the socket" out
'

test_expect_success 'the manager and cms sql then log in as that user' '
    in_background $AS_OWNER bin/cms-logmgrd 2>manager.log && wait_until as_owner bin/cms log kept &&
    output_is kept as_owner bin/cms search --raw kept &&
    output_is "$(as_owner id -un)@localhost	kept" as_owner bin/cms sql "SELECT CURRENT_USER(), message FROM log WHERE message = \"kept\""
'

test_expect_success ROOT 'and no other user does' '
    test_expect_code 2 cms sql "SELECT 1" 2>err && grep "Access denied for user .nobody" err
'

test_done
