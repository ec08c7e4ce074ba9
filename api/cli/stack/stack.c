#include "cli/stack/stack.h"

#include "cli/command.h"
#include "cli/shell_word.h"
#include "cli/whole_file.h"
#include "common/config.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
    const char *name;
    mode_t mode;
} folders[] = { { "db", 0700 },      { "run", 0755 },   { "log", 0700 },
                { "journal", 0700 }, { "rules", 0755 }, { "db/tmp", 0700 } };

bool stack_dir_has(const char *dir, const char *name)
{
    char path[PATH_MAX];
    return snprintf(path, sizeof(path), "%s/%s", dir, name) < PATH_MAX && access(path, F_OK) == 0;
}

static bool is_stack(const char *dir)
{
    return stack_dir_has(dir, "db") && stack_dir_has(dir, "run");
}

/* The stack that a configuration belongs to, or NULL. The caller frees it. */
static char *dir_of(const char *config)
{
    char *path = config ? realpath(config, NULL) : NULL;

    if (path && is_stack(dirname(path)))
        return path;
    free(path);
    return NULL;
}

char *stack_usual_dir(struct cms_error *err)
{
    const char *given = command_config();
    char *dir = dir_of(given ? given : getenv("CMS_CONFIG"));

    /* $CMS_CONFIG may be a site's, set for other commands. --config was meant for this one. */
    if (!dir && given) {
        cms_error_set(err, ENOENT, "%s is no configuration of a private stack; name a folder with --dir",
                      given);
        return NULL;
    }
    return dir ? dir : config_default_stack_dir(err);
}

static char *choose_dir(const char *dir, struct cms_error *err)
{
    char *chosen = dir ? strdup(dir) : stack_usual_dir(err);

    if (!chosen && dir)
        cms_error_set(err, ENOMEM, "out of memory");
    return chosen;
}

/* The mode holds whatever the umask is: it decides who can reach the sockets. */
static int make_folder(const char *path, mode_t mode, struct cms_error *err)
{
    if (mkdir(path, mode) == 0 ? chmod(path, mode) == 0 : errno == EEXIST)
        return 0;
    return cms_error_set(err, errno, "cannot make the folder %s: %m", path);
}

static int make_with_parents(const char *path, struct cms_error *err)
{
    if (!*path)
        return cms_error_set(err, EINVAL, "the folder's name is empty");
    whole_file_make_parents(path);
    return make_folder(path, 0755, err);
}

/* Whoever owns one of these folders could stand in for a daemon, or have us overwrite any file. */
static int make_folders(const struct stack *stack, struct cms_error *err)
{
    for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
        struct stat status;
        if (make_folder(folders[i].name, folders[i].mode, err) < 0)
            return cms_error_set(err, errno, "%s (in %s)", err->text, stack->dir);
        if (lstat(folders[i].name, &status) == 0 && status.st_uid != geteuid())
            return cms_error_set(err, EPERM, "the stack belongs to another user, uid %u: %s",
                                 (unsigned)status.st_uid, stack->dir);
    }
    return 0;
}

/* Frees the path. */
static bool resolves_to(char *path, const char *expected)
{
    char resolved[PATH_MAX];
    bool same = path && realpath(path, resolved) && strcmp(resolved, expected) == 0;

    free(path);
    return same;
}

static bool is_current(const struct stack *stack)
{
    char *config = config_find(command_config(), NULL);

    /* Before its first start, the default stack has no configuration to be found. */
    return config ? resolves_to(config, stack->config) : stack->is_default;
}

static int enter(struct stack *stack, const char *dir, struct cms_error *err)
{
    char resolved[PATH_MAX];

    if (!realpath(dir, resolved))
        return cms_error_set(err, errno, "%s: %m", dir);
    if (snprintf(stack->dir, sizeof(stack->dir), "%s", resolved) > STACK_DIR_MAX)
        return cms_error_set(err, ENAMETOOLONG,
                             "the folder's path has %zu bytes, and MariaDB works with at most %d",
                             strlen(resolved), STACK_DIR_MAX);
    snprintf(stack->config, sizeof(stack->config), "%s/%s", stack->dir, STACK_CONFIG);
    stack->is_default = resolves_to(config_default_stack_dir(NULL), stack->dir);
    stack->is_current = is_current(stack);
    return chdir(stack->dir) < 0 ? cms_error_set(err, errno, "%s: %m", dir) : 0;
}

/* The lock is on the folder db, which other users cannot open, so they cannot hold us up. */
static int wait_for_turn(const struct stack *stack, struct cms_error *err)
{
    int fd = open("db", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd >= 0 && flock(fd, LOCK_EX) == 0)
        return 0; /* fd stays open until we exit */
    return cms_error_set(err, errno, "cannot lock the stack: %m: %s", stack->dir);
}

int stack_open(struct stack *stack, const char *dir, struct cms_error *err)
{
    char *chosen = choose_dir(dir, err);
    int result = -1;

    if (chosen && !is_stack(chosen))
        cms_error_set(err, ENOENT, "there is no stack in %s", chosen);
    else if (chosen && enter(stack, chosen, err) == 0)
        result = wait_for_turn(stack, err);
    free(chosen);
    return result;
}

int stack_create(struct stack *stack, const char *dir, struct cms_error *err)
{
    char *chosen = choose_dir(dir, err);
    bool made = chosen && make_with_parents(chosen, err) == 0 && enter(stack, chosen, err) == 0 &&
                make_folders(stack, err) == 0;

    free(chosen);
    return made ? wait_for_turn(stack, err) : -1;
}

void stack_print_how_to_use(const struct stack *stack)
{
    struct buffer path = { 0 };

    shell_word_add(&path, stack->config);
    if (!stack->is_current)
        printf("To use it: export CMS_CONFIG=%s\n", buffer_text(&path));
    buffer_release(&path);
}

bool stack_has(const char *name)
{
    return access(name, F_OK) == 0;
}

int stack_write(const char *name, struct span content, mode_t mode, struct cms_error *err)
{
    if (whole_file_write(name, content, mode, true) < 0)
        return cms_error_set(err, errno, "cannot write the stack's %s: %m", name);
    return 0;
}

int stack_rewrite_config(struct span content, struct cms_error *err)
{
    struct stat status;
    mode_t mode = stat(STACK_CONFIG, &status) == 0 ? status.st_mode & ACCESSPERMS : 0600;

    return stack_write(STACK_CONFIG, content, mode, err);
}
