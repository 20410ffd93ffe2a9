/* Threads and their locks. */
#ifndef TK_PLATFORM_THREADS_H
#define TK_PLATFORM_THREADS_H

#include <stdbool.h>
#include <stddef.h>

#ifdef _WIN32
#include <fenv.h>
typedef struct tk_mutex {
    void *state;
} tk_mutex, tk_condition;
typedef struct tk_native_thread {
    void *handle;
    unsigned id;
    fenv_t arithmetic; /* of the thread that started it, which POSIX passes on by itself */
} tk_native_thread;
#define TK_MUTEX_INIT                                                                              \
    {                                                                                              \
        NULL                                                                                       \
    }
#define TK_CONDITION_INIT                                                                          \
    {                                                                                              \
        NULL                                                                                       \
    }
#else
#include <pthread.h>
typedef pthread_mutex_t tk_mutex;
typedef pthread_cond_t tk_condition;
typedef pthread_t tk_native_thread;
#define TK_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define TK_CONDITION_INIT PTHREAD_COND_INITIALIZER
#endif

/* Linux's usual size. macOS would give a new thread 512 KB, and Windows 1 MB. */
enum { TK_STACK_BYTES = 8 << 20 };

typedef struct tk_thread {
    tk_native_thread native;
    void (*run)(void *argument);
    void *argument;
} tk_thread;

/* The processors that this process may use. */
size_t tk_processors(void);

/* `thread` must stay where it is until it has been joined. */
bool tk_thread_start(tk_thread *thread, void (*run)(void *argument), void *argument);
void tk_thread_join(tk_thread *thread);

/* The caller's thread, for tk_thread_is_current alone. */
tk_thread tk_thread_current(void);
bool tk_thread_is_current(const tk_thread *thread);

/* Mutexes and conditions start as the constants above, and hold nothing to free. */
void tk_mutex_lock(tk_mutex *mutex);
void tk_mutex_unlock(tk_mutex *mutex);

void tk_condition_wait(tk_condition *condition, tk_mutex *mutex);

/* False if the time passed first. */
bool tk_condition_wait_for(tk_condition *condition, tk_mutex *mutex, double seconds);

void tk_condition_wake_all(tk_condition *condition);

#endif
