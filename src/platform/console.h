/* The terminal and signals. This is built into the command, and is no part of the library. */
#ifndef TK_PLATFORM_CONSOLE_H
#define TK_PLATFORM_CONSOLE_H

#include <stdbool.h>
#include <stddef.h>

/* Runs a program with arguments in UTF-8, and standard streams that pass bytes as they are. A
 * closed pipe or a limit on a file's size is then an error like any other. */
int tk_console_run(int argc, char **argv, int (*program)(int argc, char **argv));

/* After Ctrl-C or its kin, `carries_on` is called, as a signal handler or on a thread of its own.
 * If it gives false, the program ends in the usual way. */
void tk_console_on_interrupt(bool (*carries_on)(void));

/* The width of standard error, if that is a terminal which knows ANSI's codes; or else 0. */
size_t tk_console_columns(void);

#endif
