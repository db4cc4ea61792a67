/* Coroutines on swapcontext. Each function spends a time that shows where it was charged. */
#include "cases.h"

#include <pthread.h>
#include <stdint.h>
#include <ucontext.h>

enum {
    STACK_SIZE = 1 << 16
};

static ucontext_t scheduler, contexts[2];
static _Alignas(16) char stacks[2][STACK_SIZE];

UNTRACED static void create(int index, char *stack, void (*run)(void), ucontext_t *successor)
{
    CHECK(getcontext(&contexts[index]) == 0);
    contexts[index].uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK_SIZE };
    contexts[index].uc_link = successor;
    makecontext(&contexts[index], run, 0);
}

NOINLINE static void yield(int index)
{
    TRACE();
    spend(1, 0);
    swapcontext(&contexts[index], &scheduler);
    spend(10, 0);
}

NOINLINE static void resume(int index)
{
    TRACE();
    spend(100, 0);
    swapcontext(&scheduler, &contexts[index]);
    spend(1000, 0);
}

static void first(void)
{
    TRACE();
    for (int i = 0; i < 3; i++) {
        yield(0);
        leaf();
    }
}

static void second(void)
{
    TRACE();
    for (;;)
        yield(1);
}

/* One coroutine returns, and the other is abandoned. Both contexts are then used again. */
static void take_turns(void)
{
    TRACE();
    for (int round = 0; round < 2; round++) {
        create(0, stacks[0], first, &scheduler);
        create(1, stacks[1], second, NULL);
        for (int i = 0; i < 8; i++)
            resume(i % 2);
        leaf();
    }
}

static void inner(void)
{
    TRACE();
}

static void outer(void)
{
    TRACE();
    create(1, stacks[1], inner, &contexts[0]);
    swapcontext(&contexts[0], &contexts[1]);
    leaf();
    setcontext(&scheduler);
}

static void nested(void)
{
    TRACE();
    create(0, stacks[0], outer, NULL);
    resume(0);
    leaf();
}

UNTRACED static void *resumes(void *unused)
{
    resume(0);
    return unused;
}

UNTRACED static void changes_threads(void)
{
    create(0, stacks[0], first, &scheduler);
    for (int i = 0; i < 4; i++) {
        pthread_t thread;

        CHECK(pthread_create(&thread, NULL, resumes, NULL) == 0);
        pthread_join(thread, NULL);
    }
}

UNTRACED static void resets(void)
{
    create(0, stacks[0], first, &scheduler);
    resume(0);
    mprofc_reset();
    resume(0);
}

#ifdef __x86_64__
/* Both run on one stack, and only what lies above the saved stack pointer is kept in between. */
UNTRACED static void share_a_stack(void)
{
    static char kept[2][STACK_SIZE];

    for (int i = 0; i < 6; i++) {
        int index = i % 2;

        if (i < 2)
            create(index, stacks[0], index == 0 ? first : second, NULL);
        else
            memcpy(stacks[0], kept[index], STACK_SIZE);
        resume(index);

        size_t unused =
            (uintptr_t)contexts[index].uc_mcontext.gregs[REG_RSP] - (uintptr_t)stacks[0];
        memcpy(kept[index] + unused, stacks[0] + unused, STACK_SIZE - unused);
        memset(kept[index], 0, unused);
    }
}
#endif

UNTRACED int main(int argc, char **argv)
{
    static const Case cases[] = { CASE(take_turns),
                                  CASE(nested),
                                  CASE(changes_threads),
                                  CASE(resets),
#ifdef __x86_64__
                                  CASE(share_a_stack),
#endif
                                  { 0 } };

    return run_case(cases, argv[argc - 1]);
}
