#include "cli/stack/mariadb.h"

#include "common/config_text.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define DATA_DIR "db/data"
/* The data folder is made under this name, and gets its own only when it is complete. */
#define DRAFT_DIR "db/data.new"
#define SETUP_SCRIPT "db/tmp/setup.sql"
#define OPTIONS_IN_FORCE "db/copy-of-my.cnf"
#define OPTIONS_ARGUMENT ("--defaults-file=./" OPTIONS_IN_FORCE)
#define SOCKET_ARGUMENT ("--socket=../../" STACK_DATABASE_SOCKET)

/* These hold unless the user's file says otherwise, so that a damaged one opens no port. */
static const char safe_options[] = "[mariadbd]\nskip-networking\nskip-name-resolve\n";

static const char default_options[] =
    "# Options of this stack's MariaDB. cms up keeps your changes; they count from the server's next start.\n"
    "# It sets the data folder, the socket, the pid file and the temporary folder itself.\n"
    "[mariadbd]\n"
    "skip-networking\n"
    "log-warnings = 1\n"
    "character-set-server = utf8mb4\n"
    "max-allowed-packet = 64M\n"
    "innodb-buffer-pool-size = 256M\n"
    "innodb-log-file-size = 96M\n"
    "innodb-flush-log-at-trx-commit = 1\n";

static const char setup_start[] = "CREATE DATABASE mysql;\n"
                                  "USE mysql;\n"
                                  "SET @auth_root_socket = NULL;\n";
static const char *const system_scripts[] = { "system_tables", "performance_tables", "system_tables_data" };
/* Accounts for TCP are dropped, so that turning the network on does not let everyone in. */
static const char setup_end[] = "DELETE FROM global_priv WHERE host <> 'localhost';\n"
                                "DELETE FROM proxies_priv WHERE host <> 'localhost';\n"
                                "CREATE DATABASE " MARIADB_DATABASE ";\n";

static int run_server(const struct stack *stack, const char *data_dir, int setup_fd, struct process *process,
                      struct cms_error *err)
{
    char program[PATH_MAX], data_option[PATH_MAX + 32];
    /* The last three count from the data folder, which keeps them short and free of odd characters. */
    const char *argv[9] = { program,         OPTIONS_ARGUMENT,  data_option,
                            SOCKET_ARGUMENT, "--tmpdir=../tmp", "--pid-file=mariadbd.pid" };
    size_t count = 6;

    if (process_find_program("mariadbd", program, err) < 0)
        return -1;
    snprintf(data_option, sizeof(data_option), "--datadir=%s/%s", stack->dir, data_dir);
    if (geteuid() == 0)
        argv[count++] = "--user=root"; /* no other user may be able to reach the folder */
    if (setup_fd >= 0)
        argv[count++] = "--bootstrap";
    return process_start(process, argv, setup_fd, err);
}

/* Distributions and versions differ in where these scripts are and in how their names start. */
static FILE *open_system_script(const char *server_dir, const char *name)
{
    static const char *const places[] = { "mysql/mysql",   "mariadb/mariadb", "mariadb/mysql",
                                          "mysql/mariadb", "mysql",           "mariadb" };
    char path[PATH_MAX];
    FILE *script = NULL;

    for (size_t i = 0; i < ARRAY_SIZE(places) && !script; i++)
        if (snprintf(path, sizeof(path), "%s/../share/%s_%s.sql", server_dir, places[i], name) < PATH_MAX)
            script = fopen(path, "re");
    return script;
}

static int add_system_scripts(struct buffer *setup, struct cms_error *err)
{
    char program[PATH_MAX], resolved[PATH_MAX], part[BUFSIZ];

    if (process_find_program("mariadbd", program, err) < 0)
        return -1;
    const char *server_dir = dirname(realpath(program, resolved) ? resolved : program);
    for (size_t i = 0; i < ARRAY_SIZE(system_scripts); i++) {
        FILE *script = open_system_script(server_dir, system_scripts[i]);
        if (!script)
            return cms_error_set(err, ENOENT, "cannot find MariaDB's mysql_%s.sql under %s/../share",
                                 system_scripts[i], server_dir);
        for (size_t len; (len = fread(part, 1, sizeof(part), script)) > 0;)
            buffer_add(setup, part, len);
        fclose(script);
    }
    return 0;
}

static int write_buffer(const char *name, const struct buffer *text, struct cms_error *err)
{
    return text->failed ? cms_error_set(err, ENOMEM, "out of memory")
                        : stack_write(name, buffer_span(text), 0600, err);
}

/* What mariadb-install-db would feed the server. That script is slower, and trips over odd paths. */
static int write_setup_script(struct cms_error *err)
{
    struct buffer setup = { 0 };

    buffer_add_text(&setup, setup_start);
    int result = add_system_scripts(&setup, err);
    buffer_add_text(&setup, setup_end);
    if (result == 0)
        result = write_buffer(SETUP_SCRIPT, &setup, err);
    buffer_release(&setup);
    return result;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static int make_data_dir(const struct stack *stack, struct process *process, struct cms_error *err)
{
    nftw(DRAFT_DIR, remove_entry, 4, FTW_DEPTH | FTW_PHYS); /* what an interrupted run left */
    if (mkdir(DRAFT_DIR, 0700) < 0)
        return cms_error_set(err, errno, "cannot make the stack's %s: %m", DRAFT_DIR);
    if (write_setup_script(err) < 0)
        return -1;
    int fd = open(SETUP_SCRIPT, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return cms_error_set(err, errno, "cannot open the stack's %s: %m", SETUP_SCRIPT);
    unlink(SETUP_SCRIPT);
    int result = run_server(stack, DRAFT_DIR, fd, process, err);
    close(fd);
    if (result < 0 || process_check(process, true, err) < 0)
        return -1;
    if (rename(DRAFT_DIR, DATA_DIR) < 0)
        return cms_error_set(err, errno, "cannot rename the stack's %s: %m", DRAFT_DIR);
    return 0;
}

/* The server gets a copy of the user's file, since it misreads some encodings and line ends. */
static int write_options(struct cms_error *err)
{
    struct buffer theirs = { 0 }, options = { 0 };

    if (!stack_has(STACK_DATABASE_CONFIG) &&
        stack_write(STACK_DATABASE_CONFIG, span_of(default_options), 0600, err) < 0)
        return -1;
    int result = config_text_read(STACK_DATABASE_CONFIG, &theirs, err);
    buffer_printf(&options, "%s%s", safe_options, buffer_text(&theirs));
    if (result == 0)
        result = write_buffer(OPTIONS_IN_FORCE, &options, err);
    buffer_release(&theirs);
    buffer_release(&options);
    return result;
}

int mariadb_start(const struct stack *stack, struct process *process, struct cms_error *err)
{
    if (write_options(err) < 0)
        return -1;
    if (!stack_has(DATA_DIR) && make_data_dir(stack, process, err) < 0)
        return -1;
    return run_server(stack, DATA_DIR, -1, process, err);
}
