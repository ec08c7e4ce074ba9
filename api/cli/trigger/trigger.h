/* trigger.h - the subcommands of cms trigger. */
#ifndef CLI_TRIGGER_TRIGGER_H
#define CLI_TRIGGER_TRIGGER_H

#define TRIGGER_PROGRAM "cms-triggerd"

int command_trigger_check(int argc, char **argv);
int command_trigger_test(int argc, char **argv);
int command_trigger_list(int argc, char **argv);
int command_trigger_history(int argc, char **argv);
int command_trigger_reload(int argc, char **argv);
int command_trigger_mute(int argc, char **argv);
int command_trigger_unmute(int argc, char **argv);

/* Checks a rule file or folder, and prints only what is wrong with it. Returns an exit status. */
int trigger_check_quietly(const char *path);

#endif
