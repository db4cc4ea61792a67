/* Names, metrics, control and limits. Built with -DSCOPES only. */
#include "cases.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MAX_WALKERS = 26
};

static void times(void)
{
    {
        MPROFC_SCOPE("waits");
        spend(50000000, 1000);
    }
    for (long long i = 0; i < 3000; i++) {
        MPROFC_SCOPE("computes");
        spend(i * i, i * i);
    }
}

static void slow_clocks(void)
{
    clock_tick = 7;
    leaf();
}

static void names(void)
{
    static const char *const texts[] = { "tab\there",   "line\nend",        "back\\slash",
                                         "caf\xc3\xa9", "\xff\xed\xa0\x80", "",
                                         NULL };
    char name[32];

    for (size_t i = 0; i < sizeof texts / sizeof texts[0]; i++)
        mprofc_end(mprofc_begin(texts[i], "ends in a space ", NULL));
    for (int i = 0; i < 6; i++) {
        (void)snprintf(name, sizeof name, "op%d", i % 2);
        mprofc_scope scope = mprofc_begin(name, "ops", i < 4 ? "fast" : "slow");
        name[0] = 'X';
        mprofc_work(100, "bytes");
        mprofc_end(scope);
    }
}

static void unbalanced(void)
{
    mprofc_scope outer = mprofc_begin("outer", NULL, NULL);
    mprofc_scope inner = mprofc_begin("inner", NULL, NULL);

    mprofc_end(outer);
    outer = mprofc_begin("second", NULL, NULL);
    mprofc_end(inner);
    mprofc_end(0);
    mprofc_end(UINT64_MAX);
    leaf();
    mprofc_end(outer);
}

static void control(void)
{
    leaf();
    mprofc_start(MPROFC_ALL_THREADS);
    {
        MPROFC_SCOPE("first");
        mprofc_stop(MPROFC_ALL_THREADS);
        leaf();
    }
    mprofc_start(MPROFC_ALL_THREADS);
    mprofc_end(mprofc_begin("second", NULL, NULL));
    CHECK(mprofc_write("both.prof") == 0);
    mprofc_reset();
    mprofc_end(mprofc_begin("third", NULL, NULL));
    CHECK(mprofc_write(NULL) == 0);
    mprofc_reset();
}

static void counters(void)
{
    char name[32];

    mprofc_count("c0", 5);
    MPROFC_SCOPE("counts");
    mprofc_count("time", 1);
    mprofc_count(NULL, 1);
    mprofc_count("huge", UINT64_MAX);
    for (int i = 0; i < 300; i++) {
        (void)snprintf(name, sizeof name, "c%d", i);
        mprofc_count(name, (uint64_t)i + 1);
    }
}

/* NOLINTBEGIN(misc-no-recursion): the depth is bounded. */
static unsigned n_walkers;
static struct {
    unsigned long long random, total;
    unsigned long long calls[MAX_WALKERS][MAX_WALKERS], self[MAX_WALKERS], inclusive[MAX_WALKERS];
    int open[MAX_WALKERS];
} walked;

static unsigned pick(unsigned count)
{
    CHECK(count > 0);
    walked.random = walked.random * 6364136223846793005 + 1442695040888963407;
    return (unsigned)(walked.random >> 33) % count;
}

static void walk(unsigned me, int depth)
{
    const char name[] = { (char)('a' + me), '\0' };
    mprofc_scope scope = mprofc_begin(name, NULL, NULL);
    unsigned cost = pick(100);

    walked.open[me]++;
    mprofc_count("steps", cost);
    spend(cost, 0);
    walked.total += cost;
    walked.self[me] += cost;
    for (unsigned i = 0; i < n_walkers; i++)
        walked.inclusive[i] += walked.open[i] > 0 ? cost : 0;
    for (unsigned n = depth < 200 ? pick(3) : 0; n > 0; n--) {
        unsigned callee = pick(n_walkers);

        walked.calls[me][callee]++;
        walk(callee, depth + 1);
    }
    walked.open[me]--;
    mprofc_end(scope);
}
/* NOLINTEND(misc-no-recursion) */

/* Functions call each other at random, and count their own calls and costs for comparison. */
static void random_calls(void)
{
    const char *count = getenv("WALKERS");

    n_walkers = count != NULL ? (unsigned)strtoul(count, NULL, 10) : MAX_WALKERS;
    CHECK(n_walkers > 0 && n_walkers <= MAX_WALKERS);
    for (int i = 0; i < 1000; i++)
        walk(pick(n_walkers), 0);
    printf("total %llu\n", walked.total);
    for (unsigned i = 0; i < n_walkers; i++) {
        printf("%c %llu %llu\n", 'a' + i, walked.self[i], walked.inclusive[i]);
        for (unsigned j = 0; j < n_walkers; j++) {
            if (i != j && walked.calls[i][j] > 0)
                printf("%c>%c %llu\n", 'a' + i, 'a' + j, walked.calls[i][j]);
        }
    }
}

UNTRACED static void set_limit(int resource, rlim_t value)
{
    struct rlimit limit;

    CHECK(getrlimit(resource, &limit) == 0);
    limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
    CHECK(setrlimit(resource, &limit) == 0);
}

static void open_many(void)
{
    char name[32];

    errno = EDOM;
    for (int i = 0; i < 5000; i++) {
        (void)snprintf(name, sizeof name, "n%d", i);
        mprofc_begin(name, NULL, NULL);
        mprofc_count("steps", 1);
    }
    CHECK(errno == EDOM);
}

static void short_of_memory(void)
{
    MPROFC_SCOPE("outer");

    mprofc_count("steps", 1);
    set_limit(RLIMIT_AS, 0);
    open_many();
    CHECK(mprofc_write("none.prof") == ENOMEM);
    set_limit(RLIMIT_AS, RLIM_INFINITY);
}

static void no_memory(void)
{
    set_limit(RLIMIT_AS, 0);
    open_many();
}

static void small_files(void)
{
    open_many();
    set_limit(RLIMIT_FSIZE, 1000);
}

static void broken_stderr(void)
{
    int ends[2];

    leaf();
    CHECK(pipe(ends) == 0 && close(ends[0]) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
}

static void moves(void)
{
    leaf();
    CHECK(chdir("elsewhere") == 0);
    printf("%d\n", (int)getpid());
}

int main(int argc, char **argv)
{
    static const Case cases[] = { CASE(times),         CASE(slow_clocks),
                                  CASE(names),         CASE(unbalanced),
                                  CASE(control),       CASE(counters),
                                  CASE(random_calls),  CASE(short_of_memory),
                                  CASE(no_memory),     CASE(small_files),
                                  CASE(broken_stderr), CASE(moves),
                                  CASE(leaf),          { 0 } };

    return run_case(cases, argv[argc - 1]);
}
