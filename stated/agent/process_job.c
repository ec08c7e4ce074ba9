#include "stated/agent/process_job.h"

#include "common/take.h"
#include "stated/agent/disk.h"

#include <unistd.h>

enum {
    ID_MAX = 32,
    ANCESTORS_MAX = 64
};

static struct span take_folder(struct span *path)
{
    take_char(path, '/');
    return take_until(path, '/');
}

static bool ends_with(struct span text, const char *end)
{
    return text.len >= strlen(end) && span_is(span_after(text, text.len - strlen(end)), end);
}

static struct span slurm_id(struct span text)
{
    return span_consists_of(text, ascii_is_digit) && text.len <= ID_MAX ? text : span_of(NULL);
}

static bool is_pbs_id_char(char c)
{
    return ascii_is_digit(c) || c == '[' || c == ']';
}

/* 4127[3].server gives 4127[3], as the accounting log does. */
static struct span pbs_id(struct span text)
{
    struct span id = take_until(&text, '.');

    return ascii_is_digit(take_peek(id)) && span_consists_of(id, is_pbs_id_char) && id.len <= ID_MAX
               ? id
               : span_of(NULL);
}

static struct span slurm_job_in(struct span folder)
{
    return take_text(&folder, "job_") ? slurm_id(folder) : span_of(NULL);
}

static struct span job_of_path(struct span path)
{
    struct span top = take_folder(&path), second = take_folder(&path);

    /* Version 1: /slurm[_NODE]/uid_1000/job_4127/step_0 */
    if ((span_is(top, "slurm") || span_starts_with(top, "slurm_")) && span_starts_with(second, "uid_"))
        return slurm_job_in(take_folder(&path));
    /* Version 2: /system.slice/[NODE_]slurmstepd.scope/job_4127/step_0/user/task_0 */
    if (span_is(top, "system.slice") && ends_with(second, "slurmstepd.scope"))
        return slurm_job_in(take_folder(&path));
    if ((span_is(top, "pbs_jobs.service") || span_is(top, "pbspro.service")) && span_is(second, "jobid"))
        return pbs_id(take_folder(&path));
    if (span_is(top, "pbspro.slice") && take_text(&second, "pbspro-"))
        return pbs_id(second);
    if (span_is(top, "pbspro") || span_is(top, "pbs_jobs") || span_is(top, "torque"))
        return pbs_id(second);
    return span_of(NULL);
}

struct span job_of_cgroups(struct span cgroups)
{
    struct span id = span_of(NULL);

    for (struct span line; !id.len && take_line(&cgroups, &line);) {
        take_until(&line, ':');
        take_char(&line, ':');
        take_until(&line, ':');
        if (take_char(&line, ':'))
            id = job_of_path(line);
    }
    return id;
}

/* The id lies in text. */
static struct span job_of_environment(int root, int pid, struct buffer *text)
{
    disk_read(root, text, "proc/%d/environ", pid);
    for (struct span rest = buffer_span(text); rest.len; take_char(&rest, '\0')) {
        struct span entry = take_until(&rest, '\0');
        if (take_text(&entry, "SLURM_JOB_ID="))
            return slurm_id(entry);
        if (take_text(&entry, "PBS_JOBID="))
            return pbs_id(entry);
    }
    return span_of(NULL);
}

struct process {
    int parent;
    int64_t real_uid, effective_uid;
    bool is_slurmstepd, is_pbs_mom;
};

static bool read_process(int root, int pid, struct process *process, struct buffer *text)
{
    char *end;

    if (disk_read(root, text, "proc/%d/status", pid) < 0)
        return false;
    struct span status = span_of(buffer_text(text)), name = disk_find_value(status, "Name");
    struct span parent = disk_find_value(status, "PPid"), uids = disk_find_value(status, "Uid");
    if (!parent.len || !uids.len)
        return false;
    process->parent = (int)strtol(parent.data, NULL, 10);
    process->real_uid = strtoll(uids.data, &end, 10);
    process->effective_uid = strtoll(end, NULL, 10);
    /* Any user can name a program so, but not run it as root or as us. */
    bool is_daemon = process->real_uid == 0 || process->real_uid == geteuid();
    process->is_slurmstepd = is_daemon && span_starts_with(name, "slurmstepd"); /* Debian adds -wlm */
    process->is_pbs_mom = is_daemon && span_is(name, "pbs_mom");
    return true;
}

/* Its title is "slurmstepd: [4127.batch]". */
static struct span job_of_slurmstepd(int root, int pid, struct buffer *text)
{
    disk_read(root, text, "proc/%d/cmdline", pid);
    struct span title = buffer_span(text);
    take_until(&title, '[');
    return take_char(&title, '[') ? slurm_id(take_until(&title, '.')) : span_of(NULL);
}

/* pbs_mom serves all of a node's jobs, so the word of its child has to do. */
static struct span job_of_ancestors(int root, int pid, struct process process, struct buffer *text)
{
    for (int i = 0; i < ANCESTORS_MAX && process.parent > 0; i++) {
        int child = pid;
        pid = process.parent;
        if (!read_process(root, pid, &process, text))
            break;
        if (process.is_slurmstepd)
            return job_of_slurmstepd(root, pid, text);
        if (process.is_pbs_mom)
            return job_of_environment(root, child, text);
    }
    return span_of(NULL);
}

void job_of_process(int root, int pid, int64_t uid, bool is_trusted, struct buffer *job)
{
    struct buffer text = { 0 };
    struct process process;

    /* If the caller has ended, its pid may be another user's by now. */
    if (read_process(root, pid, &process, &text) && process.effective_uid == uid) {
        disk_read(root, &text, "proc/%d/cgroup", pid);
        struct span id = job_of_cgroups(buffer_span(&text));
        if (!id.len)
            id = job_of_ancestors(root, pid, process, &text);
        if (!id.len && is_trusted)
            id = job_of_environment(root, pid, &text);
        buffer_add_span(job, id);
    }
    buffer_release(&text);
}
