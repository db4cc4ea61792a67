/* Calls, recursion and jumps. */
#include "cases.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>

/* NOLINTBEGIN(misc-no-recursion, cert-err52-cpp): those are what is tested. */
static jmp_buf jump_target;

static int early(int value)
{
    TRACE();
    if (value % 2 == 0)
        return value;
    leaf();
    return 0;
}

static void callback(void)
{
    TRACE();
}

NOINLINE static void large_frame(void)
{
    TRACE();
    char buffer[20000];

    __asm__ volatile("" : : "r"(buffer) : "memory");
    leaf();
}

NOINLINE static long many_arguments(long a, long b, long c, long d, long e, long f, long g, long h)
{
    TRACE();
    leaf();
    return a + b + c + d + e + f + g + h;
}

static void calls(void)
{
    TRACE();
    static volatile long n = 1;
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    for (int i = 0; i < 10; i++) {
        n = many_arguments(n, n, n, n, n, n, n, n);
        early(i);
    }
    pthread_once(&once, callback);
    large_frame();
}

static int fibonacci(int n)
{
    TRACE();
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static int is_odd(int n);

static int is_even(int n)
{
    TRACE();
    return n == 0 || is_odd(n - 1);
}

static int is_odd(int n)
{
    TRACE();
    return n != 0 && is_even(n - 1);
}

static void recursion(void)
{
    TRACE();
    CHECK(fibonacci(20) == 6765);
    CHECK(is_even(10000));
}

static void thrower(void)
{
    TRACE();
    longjmp(jump_target, 1);
}

NOINLINE static void middle(void)
{
    TRACE();
    thrower();
}

static void jumps(void)
{
    TRACE();
    for (volatile int i = 0; i < 1000; i++) {
        if (setjmp(jump_target) == 0)
            middle();
    }
    large_frame();
    if (setjmp(jump_target) == 0)
        middle();
    leaf();
}

static void spends_and_jumps(int how)
{
    TRACE();
    spend(1, 0);
    if (how == 0)
        longjmp(jump_target, 1);
    if (how == 1)
        _longjmp(jump_target, 1);
    siglongjmp(jump_target, 1);
}

/* No event follows the last jump. */
static void jump_times(void)
{
    TRACE();
    void (*volatile call)(int) = spends_and_jumps;

    for (volatile int how = 0; how < 3; how++) {
        if (sigsetjmp(jump_target, 0) == 0)
            call(how);
        spend(1000, 0);
    }
    exit(0);
}

/* The library cannot see this kind of jump as it happens. */
static void *builtin_target[5];

NOINLINE static void descends(int depth);

NOINLINE UNTRACED static void jumps_unseen(void)
{
    __builtin_longjmp(builtin_target, 1);
}

NOINLINE UNTRACED static void catches_unseen(int depth)
{
    if (__builtin_setjmp(builtin_target) == 0)
        descends(depth);
    __asm__ volatile(""); /* so that the call is no tail call */
}

NOINLINE static void descends(int depth)
{
    TRACE();
    if (depth == 0)
        jumps_unseen();
    if (depth == 3)
        catches_unseen(depth - 1);
    else
        descends(depth - 1);
    spend(100, 0);
}

static void unseen_jump(void)
{
    TRACE();
    descends(3);
    spend(1, 0);
    leaf();
}

static void quit(void)
{
    TRACE();
    spend(20000, 0);
    exit(7);
}

static void exits(void)
{
    TRACE();
    quit();
}

static void keeps_errno(void)
{
    errno = EDOM;
    TRACE();
    is_even(2000);
    mprofc_end(mprofc_begin("named", NULL, NULL));
    mprofc_count("events", 1);
    mprofc_work(1, "items");
    CHECK(mprofc_write("missing/folder") == ENOENT);
    mprofc_stop(MPROFC_ALL_THREADS);
    mprofc_reset();
    mprofc_start(MPROFC_THIS_THREAD);
    leaf();
    CHECK(errno == EDOM);
}
/* NOLINTEND(misc-no-recursion, cert-err52-cpp) */

UNTRACED int main(int argc, char **argv)
{
    static const Case cases[] = { CASE(calls),       CASE(recursion),
                                  CASE(jumps),       CASE(jump_times),
                                  CASE(unseen_jump), CASE(exits),
                                  CASE(keeps_errno), { 0 } };

    return run_case(cases, argv[argc - 1]);
}
