/* dry_run.h - cms-logmgrd --parse: the records that an import would make of a file, printed and not stored.
 */
#ifndef LOGMGR_DRY_RUN_H
#define LOGMGR_DRY_RUN_H

#define DRY_RUN_USAGE "cms-logmgrd --parse [--format F] [--year Y] [--tz ZONE] [-w HOST] LOGFILE\n"

/* Returns the exit status. */
int dry_run_main(int argc, char **argv);

#endif
