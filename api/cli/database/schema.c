#include "cli/database/schema.h"

#include "cli/command.h"
#include "common/find_program.h"

#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void become_manager(const char *program, const char *config, const struct passwd *user)
{
    signal(SIGPIPE, SIG_DFL);
    if (!user || (initgroups(user->pw_name, user->pw_gid) == 0 && setgid(user->pw_gid) == 0 &&
                  setuid(user->pw_uid) == 0))
        execl(program, program, "--migrate", "--config", config, NULL);
    _exit(command_fail("cannot run %s: %m", program));
}

int schema_make(const char *config, const struct database_settings *settings)
{
    /* Without a password, the server believes only the system's user of the account's name. */
    const struct passwd *user = settings->password_file ? NULL : getpwnam(settings->user);
    bool is_us = settings->password_file || (user && user->pw_uid == geteuid());
    char program[PATH_MAX];
    int status = 1;

    if ((!is_us && (!user || geteuid() != 0)) || process_find_program("cms-logmgrd", program, NULL) < 0)
        return 0;
    fflush(stdout);
    pid_t pid = fork();
    if (pid == 0)
        become_manager(program, config, is_us ? NULL : user);
    if (pid < 0)
        command_warn("cannot start %s: %m", program);
    return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0 ? 1 : -1;
}
