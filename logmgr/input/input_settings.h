/* input_settings.h - one entry of the "inputs" list, checked, and independent of the file that it came from.
 */
#ifndef LOGMGR_INPUT_INPUT_SETTINGS_H
#define LOGMGR_INPUT_INPUT_SETTINGS_H

#include "common/buffer.h"
#include "common/zone.h"
#include "logmgr/input/file_names.h"
#include "logmgr/input/ip_endpoint.h"
#include "server/tls.h"

enum input_type {
    INPUT_UDP,
    INPUT_TCP,
    INPUT_TLS,
    INPUT_RELP,
    INPUT_UNIX,
    INPUT_FILE,
    INPUT_TYPES
};

struct input_settings {
    enum input_type type;
    const char *type_name;
    const char *place; /* for people: the address and port, the path or the glob */
    bool trusted;
    struct zone *zone;

    struct ip_endpoints endpoints; /* udp, tcp, tls and relp */
    struct tls_settings tls;
    SSL_CTX *tls_context; /* NULL without TLS */

    const char *path; /* unix */

    struct file_naming naming; /* file */
    const char *format, *columns, *program;

    struct buffer identity; /* equal for two entries if one's input can serve for the other */
    void **owned;
    size_t owned_count, owned_capacity;
};

/* earlier are the entries before this one in its list. */
struct input_settings *input_settings_read(const config_setting_t *group,
                                           struct input_settings *const *earlier, size_t earlier_count,
                                           struct cms_error *err);
void input_settings_destroy(struct input_settings *settings);

/* Whether one of the two must stop before the other starts. */
bool input_settings_clash(const struct input_settings *a, const struct input_settings *b);

#endif
