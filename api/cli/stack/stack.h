/* stack.h - the folder of a private stack, and the files in it.
 *   cms.conf, my.cnf   the settings of the daemons and clients, and of MariaDB
 *   token              the admin's bearer token             (private)
 *   reader-token       the one in the link to the page      (private)
 *   simulation         only in a stack of cms demo
 *   db/, journal/      the data, and the database's socket  (private)
 *   rules/, triggerd/  rule files, and what the rules remember
 *   local-agent.conf   the settings of cms up --agent, whose spool is agent/
 *   log/               each daemon's messages               (private)
 *   run/               pid files, locks, the daemons' sockets
 * An open stack is the working directory, so names are relative to it whatever its path holds.
 * Errors: -1 or NULL, with the cause in err. */
#ifndef CLI_STACK_STACK_H
#define CLI_STACK_STACK_H

#include "common/error.h"
#include "common/span.h"

#include <limits.h>
#include <sys/types.h>

#define STACK_CONFIG "cms.conf"
#define STACK_DATABASE_CONFIG "my.cnf"
#define STACK_DATABASE_SOCKET "db/mariadbd.sock"
#define STACK_MANAGER_SOCKET "run/logmgrd.sock"
#define STACK_TOKEN "token"
#define STACK_READER_TOKEN "reader-token"
#define STACK_SIMULATION "simulation"

enum {
    /* MariaDB cuts paths at 512 bytes, and needs the rest for the names of partitions. */
    STACK_DIR_MAX = 400
};

struct stack {
    char dir[STACK_DIR_MAX + 1]; /* absolute */
    char config[STACK_DIR_MAX + 1 + sizeof(STACK_CONFIG)];
    bool is_default; /* the user's default stack */
    bool is_current; /* the one that other commands would use now */
};

/* Enters the stack in dir. If dir is NULL, that of --config or $CMS_CONFIG, else the user's default one.
 * Until the process ends, another cms up or cms down of this stack waits. */
int stack_open(struct stack *stack, const char *dir, struct cms_error *err);
/* The same, first making the folders that are missing. */
int stack_create(struct stack *stack, const char *dir, struct cms_error *err);

/* The folder that those two choose without dir. The caller frees it. */
char *stack_usual_dir(struct cms_error *err);
/* Whether a folder that need not be open has such a file. */
bool stack_dir_has(const char *dir, const char *name);

/* Unless other commands would use this stack anyway, prints the line that makes them. */
void stack_print_how_to_use(const struct stack *stack);

bool stack_has(const char *name);
/* Replaces a file in one step, so that an interrupted run leaves no half of one. */
int stack_write(const char *name, struct span content, mode_t mode, struct cms_error *err);
/* The same for cms.conf, whose mode stays. */
int stack_rewrite_config(struct span content, struct cms_error *err);

#endif
