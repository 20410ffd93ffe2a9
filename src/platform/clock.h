/* Time, in seconds from no particular origin. */
#ifndef TK_PLATFORM_CLOCK_H
#define TK_PLATFORM_CLOCK_H

/* As on a stopwatch: it never goes back. */
double tk_elapsed_seconds(void);

/* The processor time of the calling thread. */
double tk_thread_seconds(void);

void tk_sleep(double seconds);

#endif
