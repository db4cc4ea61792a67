/* Threads, forks and signals. */
#include "cases.h"

#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static sem_t ready;
static sigjmp_buf jump_target;
static volatile sig_atomic_t n_signals;

UNTRACED static pthread_t spawn(void *(*run)(void *))
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
    return thread;
}

static void *finishes(void *unused)
{
    TRACE();
    for (int i = 0; i < 10000; i++)
        leaf();
    return unused;
}

static void *quits(void *unused)
{
    TRACE();
    pthread_setname_np(pthread_self(), "quitter");
    leaf();
    pthread_exit(unused);
}

static void *blocks(void *unused)
{
    TRACE();
    leaf();
    sem_post(&ready);
    while (unused == NULL)
        pause();
    return unused;
}

static void *spins(void *unused)
{
    TRACE();
    leaf();
    sem_post(&ready);
    while (unused == NULL)
        leaf();
    return unused;
}

static void threads(void)
{
    TRACE();
    pthread_t workers[8];

    pthread_detach(spawn(blocks));
    sem_wait(&ready);
    pthread_join(spawn(quits), NULL);
    for (int i = 0; i < 8; i++)
        workers[i] = spawn(finishes);
    for (int i = 0; i < 8; i++)
        pthread_join(workers[i], NULL);
    pthread_detach(spawn(spins));
    sem_wait(&ready);
    spend(20000, 0);
}

static void *brief(void *unused)
{
    TRACE();
    return unused;
}

static void many_threads(void)
{
    for (int i = 0; i < 600; i++)
        pthread_join(spawn(brief), NULL);
}

static void *renames(void *unused)
{
    for (unsigned i = 0;; i++) {
        char name[16];

        (void)snprintf(name, sizeof name, "n%u", i % 50);
        mprofc_scope scope = mprofc_begin(name, NULL, NULL);
        mprofc_count(name, 1);
        mprofc_work(1, name);
        mprofc_end(scope);
    }
    return unused;
}

static void control_while_running(void)
{
    pthread_detach(spawn(spins));
    pthread_detach(spawn(renames));
    for (int i = 0; i < 10; i++) {
        mprofc_start(MPROFC_ALL_THREADS);
        pthread_join(spawn(brief), NULL);
        CHECK(mprofc_write("during.prof") == 0);
        mprofc_reset();
        sched_yield();
        mprofc_stop(MPROFC_ALL_THREADS);
    }
}

static void one_thread(void)
{
    pthread_join(spawn(finishes), NULL);
    mprofc_start(MPROFC_THIS_THREAD);
    pthread_join(spawn(finishes), NULL);
    leaf();
    mprofc_stop(MPROFC_THIS_THREAD);
    leaf();
}

static void in_child(void)
{
    TRACE();
}

static void forks(void)
{
    TRACE();
    int status;

    pthread_join(spawn(brief), NULL);
    leaf();

    pid_t child = fork();
    if (child == 0) {
        in_child();
        return;
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    leaf();
    printf("%d\n", (int)child);
}

static void on_signal(int number)
{
    TRACE();
    leaf();
    n_signals += number > 0;
}

static void jump_away(int number)
{
    on_signal(number);
    siglongjmp(jump_target, 1);
}

UNTRACED static void set_timer(void (*handler)(int), long microseconds)
{
    const struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK };
    const struct itimerval timer = { { 0, microseconds }, { 0, microseconds } };

    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &timer, NULL);
}

NOINLINE static void step(void)
{
    TRACE();
}

static void signals(void)
{
    TRACE();
    long steps = 0;

    set_timer(on_signal, 100);
    for (; n_signals < 500; steps++) {
        step();
        leaf();
    }
    set_timer(SIG_IGN, 0);
    printf("%ld %d\n", steps, (int)n_signals);
}

static void raises(void)
{
    TRACE();
    CHECK(raise(SIGALRM) == 0);
    step();
}

/* The handler's stack is in this frame, and so lies above that of the scope it interrupts. */
static void signal_stack(void)
{
    TRACE();
    char room[1 << 16];
    stack_t stack = { .ss_sp = room, .ss_size = sizeof room }, before;
    void (*volatile call)(void) = raises;

    CHECK(sigaltstack(&stack, &before) == 0);
    set_timer(on_signal, 0);
    call();
    CHECK(sigaltstack(&before, NULL) == 0);
}

NOINLINE static void afterwards(void)
{
    TRACE();
    char buffer[4000];

    __asm__ volatile("" : : "r"(buffer) : "memory");
}

static void signal_jumps(void)
{
    TRACE();
    if (sigsetjmp(jump_target, 1) == 0)
        set_timer(jump_away, 200);
    while (n_signals < 100)
        step();
    set_timer(SIG_IGN, 0);
    afterwards();
}

UNTRACED int main(int argc, char **argv)
{
    static const Case cases[] = {
        CASE(threads),      CASE(many_threads), CASE(control_while_running),
        CASE(one_thread),   CASE(forks),        CASE(signals),
        CASE(signal_stack), CASE(signal_jumps), { 0 }
    };

    sem_init(&ready, 0, 0);
    return run_case(cases, argv[argc - 1]);
}
