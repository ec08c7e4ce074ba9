/* credentials.c - the script that makes a site's authority and its machines' certificates with openssl. */
#include "cli/site/site.h"

#include <arpa/inet.h>

static const char functions[] =
    "# It makes the authority, and a key and certificate for each machine that lacks one, whose names have\n"
    "# changed or whose certificate ends within 30 days. Keep authority/ca.key off the cluster's nodes.\n"
    "set -eu\n"
    "cd \"$(dirname \"$0\")\"\n"
    "umask 077\n"
    "mkdir -p authority/issued\n"
    "made=0\n\n"
    "new_key() {\n"
    "    openssl req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \"$@\" \\\n"
    "        2>authority/errors || { cat authority/errors >&2 && exit 2; }\n"
    "}\n\n"
    "test -f authority/ca.pem ||\n"
    "    new_key -days 7300 -subj '/CN=cms authority' -keyout authority/ca.key -out authority/ca.pem \\\n"
    "        -addext basicConstraints=critical,CA:TRUE -addext keyUsage=critical,keyCertSign\n\n"
    "# certify HOST USES NAMES\n"
    "certify() {\n"
    "    if test -f \"hosts/$1/host.key\" && test \"$(cat \"authority/issued/$1\" 2>/dev/null)\" = \"$2 $3\" "
    "&&\n"
    "        openssl x509 -in \"hosts/$1/host.pem\" -noout -checkend 2592000 >/dev/null; then\n"
    "        return\n"
    "    fi\n"
    "    new_key -days \"$days\" -subj \"/CN=$1\" -keyout \"hosts/$1/host.key\" -out \"hosts/$1/host.pem\" "
    "\\\n"
    "        -CA authority/ca.pem -CAkey authority/ca.key -addext basicConstraints=critical,CA:FALSE \\\n"
    "        -addext \"extendedKeyUsage=$2\" -addext \"subjectAltName=$3\"\n"
    "    cp authority/ca.pem \"hosts/$1/ca.pem\"\n"
    "    chmod 644 \"hosts/$1/ca.pem\" \"hosts/$1/host.pem\"\n"
    "    echo \"$2 $3\" >\"authority/issued/$1\"\n"
    "    made=$((made + 1))\n"
    "}\n\n";

static bool is_ip_address(const char *text)
{
    struct in6_addr address;

    return inet_pton(AF_INET, text, &address) == 1 || inet_pton(AF_INET6, text, &address) == 1;
}

void site_write_credentials_script(const struct site *site, struct buffer *out)
{
    buffer_printf(out, "#!/bin/sh\n" SITE_BANNER "%sdays=%d\n", functions, (int)site->certificate_days);
    for (const struct machine *machine = site->machines; machine < site->machines + site->count; machine++) {
        buffer_printf(out, "certify %s %sclientAuth DNS:%s", machine->name,
                      machine->kind == MACHINE_NODE ? "" : "serverAuth,", machine->name);
        if (machine->address)
            buffer_printf(out, ",%s:%s", is_ip_address(machine->address) ? "IP" : "DNS", machine->address);
        buffer_add_char(out, '\n');
    }
    buffer_add_text(out, "echo \"Certificates made: $made\"\n");
}
