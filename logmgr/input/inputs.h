/* inputs.h - the configured inputs: sockets, RELP and followed files. They run on threads of their own. */
#ifndef LOGMGR_INPUT_INPUTS_H
#define LOGMGR_INPUT_INPUTS_H

#include "logmgr/journal/journal.h"

struct inputs;

/* Checks the "inputs" list (NULL is an empty one) without opening a socket. */
int inputs_check(const config_setting_t *list, struct cms_error *err);

/* Copies what it keeps of the list. When it returns, every input listens. */
struct inputs *inputs_start(const config_setting_t *list, struct journal *journal, struct cms_error *err);
/* Unchanged inputs keep their connections. After an error the old inputs still run. */
int inputs_reload(struct inputs *inputs, const config_setting_t *list, struct cms_error *err);
/* Journals what has already arrived, then closes and frees everything. NULL is fine. */
void inputs_stop(struct inputs *inputs);

/* For cms status: an array, an object an input. Adds a sentence to problems for each thing that is wrong. */
json_t *inputs_status(struct inputs *inputs, json_t *problems);

#endif
