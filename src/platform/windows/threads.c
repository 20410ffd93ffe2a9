#include "platform/threads.h"

#include <process.h>

#include "platform/windows/system.h"

_Static_assert(sizeof(tk_mutex) == sizeof(SRWLOCK), "a mutex is a slim lock");
_Static_assert(sizeof(tk_condition) == sizeof(CONDITION_VARIABLE), "a condition is Windows' own");

/* The mask names the processors of one group, which has at most 64. */
size_t tk_processors(void)
{
    DWORD_PTR allowed = 0, all = 0;
    const bool is_limited =
        GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) && allowed != all;
    const size_t count = is_limited ? (size_t)__builtin_popcountll(allowed)
                                    : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    return count > 0 ? count : 1;
}

static unsigned __stdcall enter(void *argument)
{
    const tk_thread *thread = argument;
    fesetenv(&thread->native.arithmetic);
    thread->run(thread->argument);
    return 0;
}

bool tk_thread_start(tk_thread *thread, void (*run)(void *argument), void *argument)
{
    thread->run = run;
    thread->argument = argument;
    fegetenv(&thread->native.arithmetic);
    thread->native.handle = (void *)_beginthreadex(
        NULL, TK_STACK_BYTES, enter, thread, STACK_SIZE_PARAM_IS_A_RESERVATION, &thread->native.id);
    return thread->native.handle != NULL;
}

void tk_thread_join(tk_thread *thread)
{
    WaitForSingleObject(thread->native.handle, INFINITE);
    CloseHandle(thread->native.handle);
}

tk_thread tk_thread_current(void)
{
    return (tk_thread){.native.id = GetCurrentThreadId()};
}

bool tk_thread_is_current(const tk_thread *thread)
{
    return thread->native.id == GetCurrentThreadId();
}

void tk_mutex_lock(tk_mutex *mutex)
{
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void tk_mutex_unlock(tk_mutex *mutex)
{
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void tk_condition_wait(tk_condition *condition, tk_mutex *mutex)
{
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

bool tk_condition_wait_for(tk_condition *condition, tk_mutex *mutex, double seconds)
{
    return SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex,
                                     (DWORD)(seconds * 1e3), 0);
}

void tk_condition_wake_all(tk_condition *condition)
{
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}
