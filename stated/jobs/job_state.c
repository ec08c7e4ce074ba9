#include "stated/jobs/job_state.h"

static const char *const spellings[][2] = {
    { "BOOT_FAIL", "BF" },      { "CANCELLED", "CA" },   { "COMPLETED", "CD" },    { "CONFIGURING", "CF" },
    { "COMPLETING", "CG" },     { "DEADLINE", "DL" },    { "FAILED", "F" },        { "NODE_FAIL", "NF" },
    { "OUT_OF_MEMORY", "OOM" }, { "PENDING", "PD" },     { "PREEMPTED", "PR" },    { "RUNNING", "R" },
    { "RESV_DEL_HOLD", "RD" },  { "REQUEUE_FED", "RF" }, { "REQUEUE_HOLD", "RH" }, { "REQUEUED", "RQ" },
    { "RESIZING", "RS" },       { "REVOKED", "RV" },     { "SUSPENDED", "S" },     { "SPECIAL_EXIT", "SE" },
    { "SIGNALING", "SI" },      { "STAGE_OUT", "SO" },   { "STOPPED", "ST" },      { "TIMEOUT", "TO" },
    { "UNKNOWN", NULL },
};

static bool spells(struct span word, const char *spelling)
{
    return spelling && span_equal_any_case(word, span_of(spelling));
}

const char *job_state_find(struct span word)
{
    for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
        if (spells(word, spellings[i][0]) || spells(word, spellings[i][1]))
            return spellings[i][0];
    return NULL;
}
