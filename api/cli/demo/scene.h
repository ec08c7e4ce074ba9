/* scene.h - the inside of struct world, and how its parts speak. */
#ifndef CLI_DEMO_SCENE_H
#define CLI_DEMO_SCENE_H

#include "cli/demo/machine.h"
#include "cli/demo/world.h"

#include <syslog.h>

#define NEVER INT64_MAX

enum {
    MAX_JOBS = 256,
    STORY_JOB = 4127
};

/* Each second starts them anew, so what is left untold does not change what follows. */
struct dice {
    int64_t seed, second, throws;
};

/* From 0 to sides - 1. */
int dice_throw(struct dice *dice, int sides);

enum fate {
    FATE_COMPLETED,
    FATE_FAILED,
    FATE_CANCELLED,
    FATE_TIMEOUT,
    FATE_OUT_OF_MEMORY,
    FATE_GPU_LOST,
    FATE_NODE_FAIL,
};

struct sim_user {
    const char *name, *account, *job_name, *process;
    int uid;
};

struct sim_job {
    int id;
    const struct sim_user *user;
    struct node_range nodes;
    int64_t submit, start, end;
    enum fate fate;
    int culprit; /* the node on which it goes wrong */
};

struct sim_node {
    int64_t free_at;   /* for jobs */
    int64_t booked_at; /* a story needs it from then on */
    int64_t quiet_until;
};

struct world {
    struct plan plan;
    int64_t now, skip_from, skip_until;
    struct dice fortune; /* for what has consequences */
    struct dice detail;  /* for what is only said */
    struct sim_node *nodes;
    struct sim_job jobs[MAX_JOBS]; /* running, or waiting for their culprit's repair */
    int job_count, next_id;
    int64_t next_due; /* of any of them */

    world_listener *listener;
    void *context;
    int usec;
    struct buffer fields, message;
};

/* Whether this second is told, of something that began then. */
bool scene_tells(const struct world *world, int64_t began);

struct line {
    int node;
    const char *host; /* instead of a node */
    const char *program, *type;
    int priority, pid, job;
    enum record_source source;
    int ago; /* seconds */
};

#define KERNEL_LINE(number, severity) ((struct line){ number, .program = "kernel", .priority = (severity) })
#define DAEMON_LINE(number, name, severity)                                                                  \
    ((struct line){ number, .program = (name), .priority = LOG_DAEMON | (severity) })
#define SCHEDULER_LINE(event, severity)                                                                      \
    ((struct line){ .host = MACHINE_SCHEDULER,                                                               \
                    .program = "slurmctld",                                                                  \
                    .type = (event),                                                                         \
                    .priority = LOG_DAEMON | (severity),                                                     \
                    .source = SOURCE_SCHEDULER })

/* Fields for the next line. */
void scene_field(struct world *world, const char *key, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void scene_time_field(struct world *world, const char *key, int64_t second);
/* A quiet node says nothing. */
void scene_say(struct world *world, struct line line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The parts, each of which plays world->now. */
void queue_play(struct world *world);
void stories_play(struct world *world);
void storm_play(struct world *world);
void chatter_play(struct world *world);
void health_play(struct world *world);

/* Before the first second, they set aside the nodes that they will need. */
void queue_book(struct world *world);
void stories_book(struct world *world);

/* When STORY_JOB starts, ahead of any other job of that second. */
int64_t queue_story_start(void);

/* What the scheduler and the nodes say of a job, or of nodes. */
void slurm_tell_start(struct world *world, const struct sim_job *job);
void slurm_tell_end(struct world *world, const struct sim_job *job);
void slurm_tell_state(struct world *world, struct node_range nodes, const char *state, const char *reason);
void slurm_tell_reservation(struct world *world, struct node_range nodes, int64_t end);

/* What a job's nodes say as its fate comes near, as it strikes, and once the culprit is repaired. */
void faults_tell_omens(struct world *world, const struct sim_job *job);
void faults_tell_end(struct world *world, const struct sim_job *job);
void faults_tell_repair(struct world *world, const struct sim_job *job);
void faults_tell_lost_gpu(struct world *world, int node);

/* One second of a kernel trace. */
void health_tell_trace(struct world *world, const struct sim_job *job, int node, bool is_starved);

#endif
