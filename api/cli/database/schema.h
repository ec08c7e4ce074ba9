/* schema.h - has the manager's program make the schema, as the daemons' account, which thus owns the views.
 */
#ifndef CLI_DATABASE_SCHEMA_H
#define CLI_DATABASE_SCHEMA_H

#include "common/database_settings.h"

/* Returns 1 when it is up to date, or 0 if this user or machine cannot do it and the daemons will. Otherwise
 * -1, after the program has said why. */
int schema_make(const char *config, const struct database_settings *settings);

#endif
