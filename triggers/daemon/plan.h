/* plan.h - a firing as a JSON object that needs neither its rule nor its records, so that it can be saved.
 *
 *   id, trigger, host, max_age
 *   node          the inventory's name; absent if it has none
 *   marks         the fields of every record that it causes
 *   record        its trigger.fired, as a JSON line
 *   input         for a program: the last record of the evidence, with the member "firing"
 *   environment   for a program
 *   steps         an object for each action: id, firing, kind, description, timeout, retries, retry_delay,
 *                 changes_node, takes_out, at_job_end, the site's settings, and what its type's plan adds */
#ifndef TRIGGERS_DAEMON_PLAN_H
#define TRIGGERS_DAEMON_PLAN_H

#include "triggers/actions/action.h"
#include "triggers/daemon/settings.h"

json_t *plan_make(const struct firing *firing, const char *id, const struct triggerd_settings *settings);

#endif
