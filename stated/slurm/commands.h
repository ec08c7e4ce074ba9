/* commands.h - asking Slurm, through its own commands. Their times are UTC. */
#ifndef STATED_SLURM_COMMANDS_H
#define STATED_SLURM_COMMANDS_H

#include "common/config.h"
#include "server/subprocess.h"

/* The group stated.slurm. What it points to lives as long as the file. */
struct slurm_settings {
    int64_t poll, timeout;
    const char *bin_dir, *conf, *cluster; /* may be NULL */
    bool drain;
};

int slurm_settings_read(const config_setting_t *group, struct slurm_settings *settings,
                        struct cms_error *err);

/* Runs argv, whose first word is a bare name such as "scontrol". variable is one more KEY=VALUE for its
 * environment, or NULL. The output replaces what out held. */
int slurm_run(const struct slurm_settings *settings, const char *const *argv, const char *variable,
              const atomic_bool *cancelled, struct buffer *out, struct cms_error *err);

/* A time as they print it; INT64_MIN for words such as Unknown. */
int64_t slurm_read_time(struct span text);

#endif
