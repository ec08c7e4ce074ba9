#include "logmgr/page.h"

#include <stdio.h>

#include <xxhash.h>

struct file {
    const char *path, *type;
    struct span bytes;
};

#define TYPE_html "text/html; charset=utf-8"
#define TYPE_css "text/css; charset=utf-8"
#define TYPE_js "text/javascript; charset=utf-8"
#define TYPE_svg "image/svg+xml"
#define PAGE_FILE(path, ending, bytes) { path, TYPE_##ending, { bytes, sizeof(bytes) - 1 } },

static const struct file files[] = {
#include "page.inc"
};

/* With Trusted Types and no policy, the browser refuses to parse any string as markup. */
static const struct {
    const char *name, *value;
} headers[] = {
    { "Content-Security-Policy",
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
      "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
      "require-trusted-types-for 'script'; trusted-types 'none'" },
    { "X-Frame-Options", "DENY" },
    { "Referrer-Policy", "no-referrer" },
    { "Cross-Origin-Resource-Policy", "same-origin" },
    { "Cache-Control", "no-cache" }, /* kept, but checked each time: an upgrade never mixes old and new */
};

static void send_file(struct http_request *request, const struct file *file)
{
    char tag[24];

    for (size_t i = 0; i < ARRAY_SIZE(headers); i++)
        http_set_header(request, headers[i].name, headers[i].value);
    snprintf(tag, sizeof(tag), "\"%016llx\"",
             (unsigned long long)XXH3_64bits(file->bytes.data, file->bytes.len));
    http_reply_file(request, file->type, tag, file->bytes);
}

bool page_serve(struct http_request *request)
{
    for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
        if (strcmp(files[i].path, http_path(request)) == 0) {
            send_file(request, &files[i]);
            return true;
        }
    }
    return false;
}
