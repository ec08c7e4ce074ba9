/* site.h - a cluster as its site file and inventory describe it: its machines, and whom each sends to.
 * Ownership: all that a site points to lasts until site_release(). */
#ifndef CLI_SITE_SITE_H
#define CLI_SITE_SITE_H

#include "common/config.h"
#include "common/inventory.h"

enum machine_kind {
    MACHINE_HEAD,
    MACHINE_RELAY,
    MACHINE_NODE,
    MACHINE_KINDS
};

/* Its texts hold only letters, digits and "._-:", so they are safe in paths, scripts and rsyslog's strings.
 */
struct machine {
    enum machine_kind kind;
    const char *name;
    const char *address; /* that others dial; NULL for its name */
    const char *node;    /* its name in the inventory; NULL if it runs no agent */
    /* For a node, its relay or the head and that one's standbys; for a relay, its parents. */
    const struct machine **above;
    size_t above_count;
};

struct site {
    struct config_file *file;
    struct inventory *inventory;
    struct machine *machines; /* the head, the relays and then the nodes */
    size_t count, server_count;

    int64_t port, relp_port, certificate_days;
    const char *config_dir, *state_dir, *run_dir;
    /* Sections of cms.conf to lay over what is generated; each may be NULL. */
    const config_setting_t *settings[MACHINE_KINDS], *agent;
};

/* Takes over the inventory. Without one (NULL), the file's node sets name the nodes. The site must be
 * released after a failure too. */
int site_read(struct site *site, const char *path, struct inventory *inventory, struct cms_error *err);
void site_release(struct site *site);

static inline const char *machine_address(const struct machine *machine)
{
    return machine->address ? machine->address : machine->name;
}

/* The files of a machine's folder, and the script that makes all credentials. Each appends to out. */
int site_write_cms_conf(const struct site *site, const struct machine *machine, struct buffer *out);
void site_write_rsyslog(const struct site *site, const struct machine *machine, struct buffer *out);
void site_write_credentials_script(const struct site *site, struct buffer *out);

#define SITE_BANNER "# Written by cms config generate. Change the site file and generate again.\n"

#endif
