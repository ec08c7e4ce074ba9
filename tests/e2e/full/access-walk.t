#!/bin/sh
test_description='every route of every daemon, with every role, real uids and a real munged'
. "$(dirname "$0")/../lib.sh"
. "$SOURCE_DIR/tests/e2e/access-lib.sh"
. "$SOURCE_DIR/tests/e2e/agent-lib.sh"

PATH=$PATH:$BUILD_DIR/slurm/root/usr/bin:$BUILD_DIR/slurm/root/usr/sbin
if ! test_have_prereq ROOT; then
    skip_all='needs root, to act as several users'
    test_done
fi
command -v munged >/dev/null || error 'munged is missing; "init/install-deps.sh test" unpacks it'

# DAEMONS METHOD PATH ROLES: who may use each route. A route that is not here fails the test.
# l, s, t and a are the log manager, the state mirror, the trigger daemon and an agent, which has only a socket.
READERS='reader writer operator admin'
cat >routes <<END
lsta GET /v1/status $READERS
lsta GET /metrics $READERS
lsta GET /v1/routes $READERS
lst GET /v1/token/digests relay writer operator admin
la POST /v1/log user agent relay $READERS
l GET /v1/whoami user agent relay $READERS
l POST /v1/import writer operator admin
l POST /v1/relay relay admin
l GET /v1/search user $READERS
l GET /v1/tail user $READERS
l GET /v1/job user $READERS
l GET /v1/silent $READERS
l POST /v1/compact admin
l GET /v1/tokens admin
l POST /v1/token/create admin
l POST /v1/token/revoke admin
ls POST /v1/agents agent relay writer operator admin
ls GET /v1/nodes $READERS
ls GET /v1/node/history $READERS
ls POST /v1/node/set operator admin
ls POST /v1/node/clear operator admin
ls POST /v1/node/note operator admin
ls POST /v1/node/task operator admin
ls POST /v1/node/import admin
ls GET /v1/watch $READERS
ls GET /v1/jobs user $READERS
ls GET /v1/reservations $READERS
ls GET /v1/sync writer operator admin
s POST /v1/trigger/lease admin
s POST /v1/trigger/state admin
s GET /v1/trigger/state admin
t GET /v1/triggers $READERS
t POST /v1/trigger/reload operator admin
t POST /v1/trigger/mute operator admin
END

GRANTS='readers = "54001"; writers = "54002"; operators = "54003"; admins = "54004";'

uid_of() {
    case $1 in
    user) id -u nobody ;; reader) echo 54001 ;; writer) echo 54002 ;; operator) echo 54003 ;; admin) echo 54004 ;;
    esac
}

# as_role ROLE COMMAND...
as_role() {
    role_uid=$(uid_of "$1") && shift && setpriv --reuid="$role_uid" --regid="$role_uid" --clear-groups "$@"
}

# Other users may be unable to reach the build folder, so they get copies.
start_munged() {
    mkdir munged bin && cp "$(command -v cms)" "$(command -v munge)" bin && mungekey -c -k munged/key &&
        in_background munged -F --socket="$PWD/munged/sock" --key-file="$PWD/munged/key" \
            --pid-file="$PWD/munged/pid" --seed-file="$PWD/munged/seed" 2>munged/log &&
        MUNGED=$! && wait_until credential user >/dev/null
}

# credential ROLE [MUNGE_OPTION]...
credential() {
    munge_role=$1 && shift && as_role "$munge_role" bin/munge -S "$PWD/munged/sock" "$@" </dev/null
}

start_triggerd() {
    TRIGGERS=https://localhost:$(free_port) &&
        sed '/^triggerd = /,/^};/d' "$CMS_CONFIG" >stack/own.conf &&
        echo "triggerd = { listen = [ \"unix:run/own.sock\", \"$TRIGGERS\" ]; state_dir = \"own\"; };" >>stack/own.conf &&
        in_background cms-triggerd --config stack/own.conf 2>triggerd.log && wait_until grep -q ready triggerd.log
}

# choose l|s|t|a: sets $url and $socket.
choose() {
    case $1 in
    l) url=$MANAGER socket=logmgrd ;; s) url=$MIRROR socket=stated-1 ;; t) url=$TRIGGERS socket=own ;;
    esac
    socket=stack/run/$socket.sock
    test "$1" != a || socket=n1/agent.sock
}

# ask WAY ROLE METHOD PATH: prints the status. The parameter makes a handler that is reached do nothing.
ask() {
    way=$1 asker=$2 target="$4?unknown=1&stamp=x" && set -- -q -sS -m 20 -o /dev/null -w '%{http_code}' -X "$3"
    case $way in
    socket) as_role "$asker" curl "$@" --unix-socket "$socket" "http://cms$target" && return ;;
    munge) set -- "$@" -H "Authorization: MUNGE $(credential "$asker")" ;;
    token) set -- "$@" -H "Authorization: Bearer $(cat "tokens/$asker.token")" ;;
    certificate) set -- "$@" --cert "$asker.pem" --key "$asker.key" ;;
    esac
    curl "$@" --cacert ca.pem "$url$target"
}

# walk WAY ROLE...
walk() {
    walked_way=$1 faults=0 && shift
    while read -r daemons method path allowed; do
        for daemon in $(echo "$daemons" | fold -w 1); do
            test "$daemon" != a || test "$walked_way" = socket || continue
            choose "$daemon"
            for role; do
                case " $allowed " in *" $role "*) want=400 ;; *) want=403 ;; esac
                test "$role" != stranger || want=401
                got=$(ask "$walked_way" "$role" "$method" "$path")
                test "$got" != $want || continue
                echo "$socket: $method $path gives $got, not $want, to $role by $walked_way" >&2
                faults=$((faults + 1))
            done
        done
    done <routes
    test $faults = 0
}

knows_all_routes() {
    for daemon in l s t a; do
        choose $daemon && curl -sS --unix-socket "$socket" http://cms/v1/routes >served &&
            jq -r '.method + " " + .path' served | sort >actual &&
            awk -v daemon=$daemon '$1 ~ daemon { print $2, $3 }' routes | sort >expected && test_cmp expected actual || return
    done
}

# cms_by WAY ROLE ARGUMENT...
cms_by() {
    conf=$1.conf cms_role=$2 && shift 2 && as_role "$cms_role" bin/cms --config "$conf" "$@"
}

test_expect_success 'start munged and the daemons' '
    start_munged && start_tls_stack "munge_socket = \"../munged/sock\"; $GRANTS" && start_triggerd &&
    for role in $READERS relay; do cms token create $role --role $role --dir tokens || return; done &&
    echo name n1 | xargs -n 1 | cms node import - && cms token create agents -w n1 --dir tokens && mv tokens/n1.token tokens/agent.token &&
    cp node.pem agent.pem && cp node.key agent.key &&
    make_node n1 "" "managers = \"$MANAGER\"; token_file = \"../tokens/agent.token\"; tls = { ca_file = \"../ca.pem\"; };" &&
    echo "access = { $GRANTS };" >>n1/agent.conf && start_agent n1
'

test_expect_success 'the test knows every route' 'knows_all_routes'
test_expect_success 'a stranger gets nothing' 'walk nothing stranger'
test_expect_success 'users on the sockets' 'walk socket user $READERS'
test_expect_success 'users with MUNGE' 'walk munge user $READERS'
test_expect_success 'tokens' 'walk token agent relay $READERS'
test_expect_success 'certificates' 'walk certificate agent relay'

test_expect_success 'only an admin speaks for others' '
    for role in user reader writer operator; do
        output_is 403 status_of "$MANAGER/v1/search?as_name=root&as_role=reader" \
            -H "Authorization: MUNGE $(credential $role)" || return
    done
'

test_expect_success 'a credential is good once, on any daemon, and only for what it was made for' '
    header="Authorization: MUNGE $(credential admin)" && output_is 200 status_of "$MANAGER/v1/status" -H "$header" &&
    output_is 401 status_of "$MANAGER/v1/status" -H "$header" && output_is 401 status_of "$MIRROR/v1/status" -H "$header" &&
    header="Authorization: MUNGE $(credential admin -s "cms GET /v1/status")" &&
    output_is 401 status_of "$MANAGER/v1/tokens" -H "$header" &&
    output_is 401 status_of "$MANAGER/v1/status" -H "Authorization: MUNGE MUNGE:AAAA:" &&
    output_is 401 status_of "$MANAGER/v1/status" -H "Authorization: MUNGE  x"
'

test_expect_success 'a user runs the commands on their own job, by socket and by MUNGE' '
    client_conf munge "token_file = \"stack/token\"; munge_socket = \"munged/sock\";" &&
    echo "client = { managers = \"unix:stack/run/logmgrd.sock\"; };" >socket.conf &&
    printf "%s\\n" "JobID|User|Start|End|State|NodeList" "1|nobody|2026-01-01T10:00:00|Unknown|RUNNING|n1" \
        "2|other|2026-01-01T10:00:00|Unknown|RUNNING|n2" | sed "s/2026-01-01T10:00:00/$(date -d -1min +%FT%T)/" >jobs &&
    cms import jobs && cms log -p err -w n1 mine && cms log -w n2 theirs && cms log -p auth.err -w n1 login &&
    for way in socket munge; do
        output_is mine cms_by $way user search --raw -t cms &&
        output_is mine cms_by $way user tail --raw -t cms --until 0s &&
        cms_by $way user jobs --json >listed && output_is 1 jq -r .id listed && cms_by $way user jobs &&
        cms_by $way user job 1 >report && grep mine report && ! grep login report &&
        test_expect_code 1 cms_by $way user job 2 && test_expect_code 1 cms_by $way user search --job 2 &&
        fails_with "needs the role reader" cms_by $way user nodes &&
        fails_with "" cms_by $way user status >shown && grep "needs the role reader" shown error || return
    done
'

test_expect_success 'what a MUNGE user logs, changes and is refused bears their name' '
    cms_by munge user log signed && count_is 1 signed --field "uid=$(uid_of user)" &&
    output_is "munge:nobody@127.0.0.1 false" sh -c "cms search --json --word signed | jq -r \".origin, .trusted\" | xargs" &&
    cms_by munge operator node set n1 --state drain --reason test &&
    cms node show n1 | grep 54003 && wait_until count_is 1 --type access.change --field uid=54003 &&
    cms search --type access.refusal --field by=nobody --field from=munge:nobody@127.0.0.1 >/dev/null &&
    wait_until cms search -t cms-triggerd --type access.refusal >/dev/null &&
    wait_until cms search -t cms-agent -w n1 --type access.refusal --field by=nobody >/dev/null
'

test_expect_success 'a revoked token ends on the daemon without a database too' '
    choose t && cms token revoke reader && wait_until output_is 401 ask token reader GET /v1/status
'

test_expect_success 'a user who loses their role loses their tail' '
    in_background as_role reader curl -q -sSN --unix-socket stack/run/logmgrd.sock http://cms/v1/tail >tailed 2>&1 &&
    tail_pid=$! && wait_until grep -q cursor tailed && edit_config "{ sub(/readers = .54001.;/, \"\"); print }" &&
    reload_manager && wait_until is_gone $tail_pid
'

test_expect_success 'without munged both sides say so, and nobody gets in' '
    header="Authorization: MUNGE $(credential admin)" && kill $MUNGED && wait_until is_gone $MUNGED &&
    output_is 503 status_of "$MANAGER/v1/status" -H "$header" && fails_with "no MUNGE credential" cms_by munge admin search x
'

test_done
