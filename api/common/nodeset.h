/* nodeset.h - sets of node names, written as in ClusterShell and Slurm: nid[00001-00064,00100],gpu[1-4].
 * From left to right, "," or white space adds nodes, "!" removes them, "&" keeps those in both and "^" those
 * in one. A backslash makes a character of this syntax part of a name; nodeset_fold() writes them so.
 * Threads: calls that take a const set may run side by side. */
#ifndef COMMON_NODESET_H
#define COMMON_NODESET_H

#include "common/buffer.h"
#include "common/error.h"

/* The most names that nodeset_add() expands; a larger set is refused before any work. */
enum {
    NODESET_MAX_NAMES = 1000000
};

struct nodeset;

struct nodeset *nodeset_create(void);
void nodeset_destroy(struct nodeset *set);

/* Adds the nodes of an expression. After an error the set is unchanged. */
int nodeset_add(struct nodeset *set, const char *expression, struct cms_error *err);

/* Says what each name of an expression stands for: resolve() passes those names to nodeset_term_add(), and
 * returns -1 if that did or memory ran out. */
struct nodeset_term;
struct nodeset_resolver {
    int (*resolve)(struct span name, struct nodeset_term *term, void *context);
    void *context;
};
int nodeset_term_add(struct nodeset_term *term, struct span name);
/* As nodeset_add(), but the operators work on what the names stand for. */
int nodeset_add_resolved(struct nodeset *set, const char *expression, const struct nodeset_resolver *resolver,
                         struct cms_error *err);

/* Adds one name as it is, whatever its characters. -1 without memory. */
int nodeset_add_name(struct nodeset *set, struct span name);

size_t nodeset_count(const struct nodeset *set);
/* The names in the order in which they were added. Each is followed by a NUL, and moves when more are added.
 */
struct span nodeset_name(const struct nodeset *set, size_t index);
bool nodeset_contains(const struct nodeset *set, struct span name);

/* Appends the folded form, as "nodeset -f" prints it. */
void nodeset_fold(const struct nodeset *set, struct buffer *out);

#endif
