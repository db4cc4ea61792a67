/*
 * make-mercury PROCEDURES: writes a seeded Mercury profile into the working folder, with 4.5 arcs
 * for each procedure. Most calls go a short way down the program, a third go anywhere below, and
 * one in fifty goes back up and may close a cycle. Arcs and counts come in no order, as they do
 * from the runtime's hash tables.
 */
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MODULE_SIZE = 200,
    NEARBY = 50
};

static gint64 address(gint32 procedure)
{
    return G_GINT64_CONSTANT(94558231757072) + (gint64)procedure * 176;
}

static gint32 choose_callee(GRand *random, gint32 caller, gint32 count)
{
    gint32 kind = g_rand_int_range(random, 0, 150);
    gint32 step = kind < 3    ? -g_rand_int_range(random, 0, NEARBY)
                  : kind < 53 ? g_rand_int_range(random, 0, count - caller)
                              : g_rand_int_range(random, 1, NEARBY);

    return CLAMP(caller + step, 0, count - 1);
}

static void switch_to(const char *path)
{
    if (fflush(stdout) != 0 || freopen(path, "w", stdout) == NULL)
        g_error("cannot write %s", path);
}

int main(int argc, char **argv)
{
    gint32 count = argc > 1 ? (gint32)strtol(argv[1], NULL, 10) : 1;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    switch_to("Prof.Decl");
    for (gint32 i = 0; i < count; i++)
        printf("%" G_GINT64_FORMAT "\tmercury__module%d__procedure%d_%d_0\n", address(i),
               i / MODULE_SIZE, i, i % 7);

    switch_to("Prof.CallPair");
    for (gint64 i = 0; i < (gint64)count * 9 / 2; i++) {
        gint32 caller = g_rand_int_range(random, 0, count);
        gint32 callee = choose_callee(random, caller, count);

        printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %d\n", address(caller), address(callee),
               g_rand_int_range(random, 1, 1000));
    }

    switch_to("Prof.Counts");
    printf("user-plus-system-time 0.010000 seconds\n");
    for (gint64 i = 0; i < count; i++)
        printf("%" G_GINT64_FORMAT " %d\n", address((gint32)(i * 7919 % count)),
               g_rand_int_range(random, 1, 100));
    return fflush(stdout) != 0;
}
