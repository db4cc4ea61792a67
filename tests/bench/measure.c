/*
 * measure REPEATS COMMAND...: prints the least CPU seconds, the least wall seconds and the peak
 * MiB of the command, whose output is discarded. GNU time counts only in hundredths.
 */
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

enum {
    INCONCLUSIVE = 3
}; /* from mprofc check, which has then done all its work */

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static int run(char **command, struct rusage *usage)
{
    int status = -1;
    pid_t child = fork();

    if (child == 0) {
        int nowhere = open("/dev/null", O_WRONLY);

        if (nowhere >= 0 && dup2(nowhere, STDOUT_FILENO) >= 0 && dup2(nowhere, STDERR_FILENO) >= 0)
            execvp(command[0], command);
        _exit(127);
    }
    return child > 0 && wait4(child, &status, 0, usage) == child ? status : -1;
}

int main(int argc, char **argv)
{
    double cpu = INFINITY, wall = INFINITY, peak = 0;

    for (long left = argc > 2 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
        struct rusage usage;
        double start = now();
        int status = run(argv + 2, &usage);

        if (!WIFEXITED(status) ||
            (WEXITSTATUS(status) != 0 && WEXITSTATUS(status) != INCONCLUSIVE)) {
            (void)fprintf(stderr, "measure: %s failed\n", argv[2]);
            return 1;
        }
        wall = fmin(wall, now() - start);
        cpu = fmin(cpu, seconds(usage.ru_utime) + seconds(usage.ru_stime));
        peak = fmax(peak, (double)usage.ru_maxrss / 1024);
    }
    return printf("%.4f %.4f %.0f\n", cpu, wall, peak) < 0;
}
