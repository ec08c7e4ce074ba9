/* rsyslog.c - a machine's rsyslog snippet: RELP with TLS to its relay, or to itself if it is a server. */
#include "cli/site/site.h"

static const char opening[] =
    SITE_BANNER "# Link or copy it to /etc/rsyslog.d/60-cms.conf. It needs the package rsyslog-relp.\n"
                "module(load=\"omrelp\")\n"
                "template(name=\"cms\" type=\"string\"\n"
                "    string=\"<%pri%>1 %timereported:::date-rfc3339% %hostname% %app-name% %procid% %msgid% "
                "%structured-data% %$.cms_text%\")\n"
                "ruleset(name=\"cms\" queue.type=\"LinkedList\" queue.size=\"50000\" queue.filename=\"cms\"\n"
                "        queue.maxDiskSpace=\"1g\" queue.saveOnShutdown=\"on\") {\n"
                "    if $protocol-version == \"0\" and $msg startswith \" \" then {\n"
                "        set $.cms_text = substring($msg, 1, strlen($msg));\n"
                "    } else {\n"
                "        set $.cms_text = $msg;\n"
                "    }\n";

static bool agent_reads_kernel(const struct site *site, const struct machine *machine)
{
    const config_setting_t *own = site->settings[machine->kind];
    const config_setting_t *groups[] = { site->agent, own ? config_setting_get_member(own, "agent") : NULL };
    int reads = true;

    for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
        if (groups[i])
            config_setting_lookup_bool(groups[i], "kmsg", &reads);
    return machine->node && reads;
}

void site_write_rsyslog(const struct site *site, const struct machine *machine, struct buffer *out)
{
    const struct machine *target = machine->kind == MACHINE_NODE ? machine->above[0] : machine;
    const char *dir = site->config_dir;

    buffer_add_text(out, opening);
    buffer_printf(
        out,
        "    action(type=\"omrelp\" target=\"%s\" port=\"%d\" template=\"cms\" windowSize=\"1024\"\n"
        "           tls=\"on\" tls.authMode=\"name\" tls.permittedPeer=[\"%s\"] tls.caCert=\"%s/ca.pem\"\n"
        "           tls.myCert=\"%s/host.pem\" tls.myPrivKey=\"%s/host.key\"\n"
        "           action.resumeRetryCount=\"-1\" action.resumeInterval=\"1\")\n"
        "}\n",
        machine_address(target), (int)site->relp_port, target->name, dir, dir, dir);
    if (agent_reads_kernel(site, machine))
        buffer_add_text(out, "# cms-agent sends the kernel's lines.\n"
                             "if $inputname != \"imklog\" and $inputname != \"imkmsg\" then ");
    buffer_add_text(out, "call cms\n");
}
