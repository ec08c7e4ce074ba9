/* schema_only.h - cms-logmgrd --migrate: brings the database's schema up to date, and starts nothing. */
#ifndef LOGMGR_SCHEMA_ONLY_H
#define LOGMGR_SCHEMA_ONLY_H

#define SCHEMA_ONLY_USAGE "cms-logmgrd --migrate [--config FILE]\n"

/* Returns the exit status. */
int schema_only_main(int argc, char **argv);

#endif
