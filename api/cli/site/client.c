/* client.c - cms config client: what libcms makes of the configuration, for clients in other languages. */
#include "cli/site/client.h"

#include "cli/command.h"
#include "cli/output.h"
#include "common/client_settings.h"
#include "common/clock.h"
#include "common/text.h"
#include "common/zone.h"
#include "lib/handle.h" /* the library's own choice of daemons, which no second copy could be trusted to match */

#include <inttypes.h>

static const struct option options[] = { { 0 } };

static const struct command_syntax syntax = {
    .help = "Usage: cms config client\n"
            "Print where this command finds the daemons and its credentials, as one JSON object.\n"
            "It asks no daemon, and prints no secret.\n\n"
            "Example:\n"
            "  cms config client | jq -r '.managers[0]'\n",
    .options = options,
};

static void add_text(struct buffer *out, const char *key, const char *value)
{
    if (value) {
        buffer_printf(out, ",\"%s\":", key);
        text_add_json(out, span_of(value));
    }
}

static void add_addresses(struct buffer *out, const char *key, const struct service *service)
{
    buffer_printf(out, "%s\"%s\":[", buffer_len(out) ? "," : "{", key);
    for (size_t i = 0; i < service->count; i++) {
        buffer_add_text(out, i ? "," : "");
        text_add_json(out, span_of(service->endpoints[i].text));
    }
    buffer_add_char(out, ']');
}

static void describe(struct buffer *out, const struct cms *cms, const struct client_settings *settings)
{
    const struct client_proofs *proofs = &settings->proofs;
    char zone[256];

    add_addresses(out, "managers", &cms->managers);
    add_addresses(out, "mirrors", &cms->mirrors);
    add_addresses(out, "triggers", &cms->triggers);
    add_addresses(out, "log", cms->agent.count ? &cms->agent : &cms->managers);
    add_text(out, "token_file", proofs->token_file);
    add_text(out, "ca_file", proofs->tls.ca_file);
    add_text(out, "cert_file", proofs->tls.cert_file);
    add_text(out, "key_file", proofs->tls.key_file);
    buffer_printf(out, ",\"munge\":%s", proofs->munge || proofs->munge_socket ? "true" : "false");
    add_text(out, "munge_socket", proofs->munge_socket);
    zone_local_name(zone, sizeof(zone));
    add_text(out, "tz", zone);
    buffer_printf(out, ",\"timeout_ms\":%" PRId64 "}", (int64_t)(settings->timeout / USEC_PER_MSEC));
}

int config_client(int argc, char **argv)
{
    struct client_settings settings;
    struct output output;
    struct cms_error err;
    int status = EXIT_DONE;

    while (command_next_option(argc, argv, &syntax) != -1)
        continue;
    if (optind < argc)
        return command_misuse("unexpected '%s'", argv[optind]);
    struct cms *cms = cms_open(command_config(), &err);
    if (!cms || client_settings_read(cms->config, &settings, &err) < 0) {
        status = command_fail("%s", err.text);
    } else {
        output_open(&output, OUTPUT_DATA);
        describe(&output.text, cms, &settings);
        output_end_line(&output);
        status = output_close(&output) < 0 ? EXIT_TROUBLE : EXIT_DONE;
    }
    cms_close(cms);
    return status;
}
