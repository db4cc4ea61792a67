/* How processes end, and the children that they start. The second argument is the case's own. */
#include "cases.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *program, *argument;

static void work(int calls)
{
    spend(1000, 0);
    while (calls-- > 0)
        leaf();
}

static void ten(void)
{
    work(10);
}

static void raises(void)
{
    work(10);
    CHECK(raise((int)strtol(argument, NULL, 10)) == 0);
    work(5);
}

static void faults(void)
{
    static int *volatile nowhere;

    work(10);
    *nowhere = 1; /* NOLINT(clang-analyzer-core.NullDereference) */
}

static void overflows(void) /* NOLINT(misc-no-recursion) */
{
    static volatile int goes_on = 1;
    volatile char room[1000] = { 0 };

    if (goes_on)
        overflows();
    room[1] = room[0];
}

static struct sigaction found;

UNTRACED static void calls_what_it_found(int number, siginfo_t *info, void *context)
{
    if (found.sa_handler != SIG_DFL)
        found.sa_sigaction(number, info, context);
}

static void chains(void)
{
    const struct sigaction action = { .sa_sigaction = calls_what_it_found, .sa_flags = SA_SIGINFO };

    CHECK(sigaction(SIGTERM, &action, &found) == 0 && raise(SIGTERM) == 0);
    work(10);
}

static void *spins(void *unused)
{
    for (unsigned i = 0;; i++) {
        leaf();
        if (i % 64 == 0)
            mprofc_start(MPROFC_THIS_THREAD);
    }
    return unused;
}

/* The signals come while the threads are inside the recorder, or hold its lock. */
static void busy(void)
{
    pthread_t threads[4];

    mprofc_start(MPROFC_ALL_THREADS);
    work(10);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, spins, NULL) == 0);
    for (int i = 0; i < 20; i++)
        pthread_kill(threads[i % 4], i < 16 ? SIGUSR1 : SIGTERM);
    pthread_join(threads[0], NULL);
}

/* Waits for a snapshot that was taken after the work, however long that takes. */
static void serves(void)
{
    char text[4096] = "";

    work(10);
    while (strstr(text, "\tlisten\t") == NULL) {
        FILE *file = fopen("prog.prof", "r");

        CHECK(file != NULL);
        mprofc_end(mprofc_begin("listen", NULL, NULL));
        text[fread(text, 1, sizeof text - 1, file)] = '\0';
        CHECK(fclose(file) == 0);
        sched_yield();
    }
    CHECK(raise(SIGKILL) == 0);
}

static void *aborts(void *unused)
{
    abort();
    return unused;
}

/* The recorder reads the clock as it saves the crash, which tells the main thread to exit. */
UNTRACED static void exits_during_a_crash(void)
{
    pthread_t thread;

    work(10);
    __atomic_store_n(&n_date_readings, 0, __ATOMIC_RELAXED);
    CHECK(pthread_create(&thread, NULL, aborts, NULL) == 0);
    while (__atomic_load_n(&n_date_readings, __ATOMIC_RELAXED) == 0)
        sched_yield();
    _exit(0);
}

static void main_thread_ends(void)
{
    work(10);
    pthread_exit(NULL);
}

static void in_child(void (*run)(void))
{
    pid_t child = fork();

    if (child == 0) {
        run();
        exit(0);
    }
    CHECK(waitpid(child, NULL, 0) == child);
}

static void counts_and_quits(void)
{
    work(100);
    mprofc_count("jobs", 3);
    _exit(0);
}

static void runs_itself(void)
{
    work(1000);
    CHECK(execl("/no/such/program", "name", NULL) == -1 && errno == ENOENT);
    execlp(program, program, "ten", NULL);
}

static void has_a_child(void)
{
    in_child(ten);
}

UNTRACED static void runs_another_program(void)
{
    if (fork() == 0)
        execlp("true", "true", NULL);
    CHECK(wait(NULL) > 0);
}

static void family(void)
{
    work(1);
    in_child(counts_and_quits);
    in_child(runs_itself);
    in_child(has_a_child);
    runs_another_program();
}

static void child_raises(void)
{
    in_child(raises);
}

static void runs_command(void)
{
    work(1);
    CHECK(system(argument) == 0); /* NOLINT(cert-env33-c) */
}

static void passes_environment(void)
{
    char *const environment[] = { (char *)"GREETING=hello", NULL };

    execle("/bin/sh", "sh", "-c", "echo $0 $GREETING", "argument", NULL, environment);
}

/* The child starts to record only after its parent has saved its profile and gone. */
UNTRACED static void becomes_daemon(void)
{
    int ends[2];

    work(1);
    CHECK(pipe(ends) == 0);
    if (fork() == 0) {
        CHECK(close(ends[1]) == 0 && read(ends[0], ends, 1) == 0);
        work(10);
    }
}

UNTRACED static void many_children(void)
{
    for (int i = 0; i < 40; i++) {
        if (fork() == 0) {
            work(1);
            return;
        }
    }
}

UNTRACED int main(int argc, char **argv)
{
    static const Case cases[] = { CASE(ten),
                                  CASE(raises),
                                  CASE(faults),
                                  CASE(overflows),
                                  CASE(chains),
                                  CASE(busy),
                                  CASE(exits_during_a_crash),
                                  CASE(serves),
                                  CASE(main_thread_ends),
                                  CASE(family),
                                  CASE(child_raises),
                                  CASE(runs_command),
                                  CASE(passes_environment),
                                  CASE(becomes_daemon),
                                  CASE(many_children),
                                  { 0 } };

    program = argv[0];
    argument = argv[argc - 1];
    return run_case(cases, argv[1]);
}
