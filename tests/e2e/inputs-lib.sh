# shellcheck shell=sh
# inputs-lib.sh - what the tests of the inputs share: certificates, and ways to send and to look.

if grep -qs '^0\{31\}1 ' /proc/net/if_inet6; then test_set_prereq IPV6; fi

# make_certificate FILE NAME [CA]: FILE.pem and FILE.key for the host NAME; self-signed without CA.
make_certificate() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj "/CN=$2" \
        -addext "subjectAltName=DNS:$2" -keyout "$1.key" -out "$1.pem" \
        ${3:+-CA "$3.pem" -CAkey "$3.key" -addext basicConstraints=CA:FALSE} 2>/dev/null
}

# A CA with a manager, a node and a stranger; and a forged node that the CA never signed.
make_certificates() {
    make_certificate ca ca.example &&
        make_certificate manager localhost ca &&
        make_certificate node n1.cluster.example ca &&
        make_certificate stranger laptop.example ca &&
        make_certificate forged n1.cluster.example
}

# tls_group [MORE_KEYS]: the manager's tls setting.
tls_group() {
    echo "tls = { cert_file = \"$HOME/manager.pem\"; key_file = \"$HOME/manager.key\"; $1 };"
}

# send tcp|udp|tls PORT [OPTION]... < BYTES
send() {
    python3 "$SOURCE_DIR/tests/e2e/send.py" "$@"
}

# record_is TEXT JQ_FILTER VALUE: about the records that hold TEXT.
record_is() {
    output_is "$3" record_value "$1" "$2"
}

record_value() {
    cms search --json "$1" | jq -r "$2"
}

# numbered_lines WORD COUNT: syslog lines that differ, so that none are folded.
numbered_lines() {
    seq -f "<14>1 - n1 load - - - $1 %.0f" "$2"
}

# each_once WORD COUNT: the messages of numbered_lines are stored, each exactly once.
each_once() {
    wait_until count_is "$2" "$1 " && seq -f "$1 %.0f" "$2" | sort >expected &&
        cms search --raw "$1 " | sort >actual && test_cmp expected actual
}
