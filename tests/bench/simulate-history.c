/*
 * simulate-history [TRIALS]: prints a line for each scenario, with its group, its title and what
 * was found, separated by tabs. Unless a title says otherwise there are 60 points with one run
 * each, of 200 functions and 20,000 samples, and 5% of machine noise.
 */
#include "unit/simulated-history.h"

#include <stdio.h>
#include <stdlib.h>

#define NOISE .machine_noise = 0.05
#define SAME "no change"
#define STEP "a step of 25% in a function with 10%"
#define CREEP "a creep of 1% a point, over 30 points, in that function"
#define OTHER "other changes"

static const struct {
    const char *group, *title;
    Plot plot;
} ROWS[] = {
    { SAME, "5% noise", { { NOISE } } },
    { SAME, "and 3% in each function", { { NOISE, .own_noise = 0.03 } } },
    { SAME, "and 30% in one function", { { NOISE, .f0_noise = 0.3 } } },
    { SAME, "and a hiccup in one run of ten", { { NOISE, .hiccups = 0.1 } } },
    { SAME, "and one function's hiccup in one run of twenty", { { NOISE }, .own_hiccups = 0.05 } },
    { SAME, "3 functions", { { NOISE, .functions = 3 } } },
    { SAME, "8 points, 3% in each function", { { NOISE, .own_noise = 0.03 }, 8 } },
    { STEP, "5% noise", { { NOISE, .f0_growth = 0.25 } } },
    { STEP, "and 3% in each function", { { NOISE, .own_noise = 0.03, .f0_growth = 0.25 } } },
    { STEP, "2,000 samples", { { NOISE, .samples = 2000, .f0_growth = 0.25 } } },
    { STEP, "5 functions", { { NOISE, .functions = 5, .f0_growth = 0.25 } } },
    { STEP, "8 points", { { NOISE, .f0_growth = 0.25 }, 8 } },
    { CREEP, "5% noise", { { NOISE }, .creep = 0.01 } },
    { CREEP, "and 3% in each function", { { NOISE, .own_noise = 0.03 }, .creep = 0.01 } },
    { CREEP, "downwards", { { NOISE }, .creep = -0.01 } },
    { OTHER, "a step of 10% in that function", { { NOISE, .f0_growth = 0.1 } } },
    { OTHER,
      "a step of -20% in a function with 70%",
      { { NOISE, .share = 0.7, .f0_growth = -0.2 } } },
    { OTHER, "every function 30% slower, found as uniform", { { NOISE, .growth = 0.3 } } },
};

int main(int argc, char **argv)
{
    guint trials = argc > 1 ? (guint)strtoul(argv[1], NULL, 10) : 400;

    for (gsize i = 0; i < G_N_ELEMENTS(ROWS); i++) {
        Tally tally = simulate_histories(ROWS[i].plot, trials);

        printf("%s\t%s\tof %u, ", ROWS[i].group, ROWS[i].title, trials);
        if (strcmp(ROWS[i].group, SAME) == 0)
            printf("nothing is reported for %u\n", tally.quiet);
        else
            printf("%u are found and named, %u with nothing else, %u within their bounds\n",
                   tally.found, tally.alone, tally.covered);
    }
    return 0;
}
