/* probes.h - the monitors themselves, and what they read the node with. A probe runs on a thread of its own,
 * never beside another run of its monitor, and may block. */
#ifndef AGENT_MONITORS_PROBES_H
#define AGENT_MONITORS_PROBES_H

#include "server/subprocess.h"
#include "stated/agent/monitors/sample.h"

struct probe {
    const struct monitor_settings *settings;
    struct sample *sample;
    int64_t deadline; /* on clock_steady() */
    const atomic_bool *cancelled;
    struct string_table seen; /* see probe_was_healthy() */
    struct buffer saved;      /* the last sample's that had any, even from before a restart */
};

void probe_load(struct probe *probe);
void probe_memory(struct probe *probe);
void probe_pressure(struct probe *probe);
void probe_uptime(struct probe *probe);
void probe_filesystem(struct probe *probe);
void probe_network(struct probe *probe);
void probe_infiniband(struct probe *probe);
void probe_perfquery(struct probe *probe);
void probe_raid(struct probe *probe);
void probe_edac(struct probe *probe);
void probe_services(struct probe *probe);
void probe_smart(struct probe *probe);
void probe_ipmi(struct probe *probe);
void probe_sel(struct probe *probe);
void probe_lustre(struct probe *probe);
void probe_plugin(struct probe *probe);

/* How bad a sensor's state or a logged event is, by ipmitool's words for it. */
enum check_status ipmi_judge_words(const char *words);

/* Replaces text with the file FOLDER/NAME, without white space at its end. False with errno set. */
bool probe_read(struct buffer *text, const char *folder, const char *name);
/* The same for a file under /proc that a monitor cannot do without. If it fails, the sample says why. */
bool probe_read_proc(struct probe *probe, struct buffer *text, const char *name);
/* The number that a file starts with, or NAN, which a sample takes as no reading. */
double probe_number(const char *folder, const char *name);

/* Calls visit with the path and name of each entry of FOLDER/NAME that starts with prefix, in order. */
typedef void probe_visit_fn(void *context, const char *path, const char *name);
void probe_each(const char *folder, const char *name, const char *prefix, probe_visit_fn *visit,
                void *context);

/* Whether the subject is healthy now or has been since the monitors started. */
bool probe_was_healthy(struct probe *probe, const char *subject, bool is_healthy);

/* Runs the monitor's command with more arguments, which end with NULL; the setting "arguments" replaces them.
 * True if it ran to its end, with any exit code. Otherwise the sample says why. The caller releases result,
 * which starts zeroed. */
bool probe_run(struct probe *probe, const char *const *arguments, struct subprocess_result *result);
/* Fails the sample with the exit code and the tool's first line. */
void probe_fail_with(struct probe *probe, struct subprocess_result *result);

/* Takes the next run of anything but white space; empty at the end. */
struct span probe_take_word(struct span *rest);
/* Splits a line in place at each '|', and trims the cells. The last of max takes the rest. Returns how many.
 */
size_t probe_split(char *line, char **cells, size_t max);
/* For strsep(): the buffer's text, which the caller may change. */
char *probe_text(struct buffer *buffer);

#endif
