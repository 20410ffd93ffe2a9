#include "platform/threads.h"

#include <sched.h>
#include <time.h>
#include <unistd.h>

static const long NANOSECONDS = 1000000000;

size_t tk_processors(void)
{
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (size_t)CPU_COUNT(&allowed);
#endif
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}

static void *enter(void *argument)
{
    const tk_thread *thread = argument;
    thread->run(thread->argument);
    return NULL;
}

bool tk_thread_start(tk_thread *thread, void (*run)(void *argument), void *argument)
{
    thread->run = run;
    thread->argument = argument;
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    const bool started = pthread_attr_setstacksize(&attributes, TK_STACK_BYTES) == 0 &&
                         pthread_create(&thread->native, &attributes, enter, thread) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

void tk_thread_join(tk_thread *thread)
{
    pthread_join(thread->native, NULL);
}

tk_thread tk_thread_current(void)
{
    return (tk_thread){.native = pthread_self()};
}

bool tk_thread_is_current(const tk_thread *thread)
{
    return pthread_equal(thread->native, pthread_self());
}

void tk_mutex_lock(tk_mutex *mutex)
{
    pthread_mutex_lock(mutex);
}

void tk_mutex_unlock(tk_mutex *mutex)
{
    pthread_mutex_unlock(mutex);
}

void tk_condition_wait(tk_condition *condition, tk_mutex *mutex)
{
    pthread_cond_wait(condition, mutex);
}

bool tk_condition_wait_for(tk_condition *condition, tk_mutex *mutex, double seconds)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += (long)(seconds * (double)NANOSECONDS);
    until.tv_sec += until.tv_nsec / NANOSECONDS;
    until.tv_nsec %= NANOSECONDS;
    return pthread_cond_timedwait(condition, mutex, &until) == 0;
}

void tk_condition_wake_all(tk_condition *condition)
{
    pthread_cond_broadcast(condition);
}
