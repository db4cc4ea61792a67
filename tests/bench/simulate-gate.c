/*
 * simulate-gate: prints a line for each scenario, with its group, its title, and how the trials
 * were judged, separated by tabs. Unless a title says otherwise there are five runs of each build,
 * of 200 functions and 20,000 samples, and the default limit of 5%.
 */
#include "unit/simulated-runs.h"

#include <stdio.h>

enum {
    TRIALS = 1000
};

#define SAME "unchanged code"
#define ONE "one function adds 10% to the total"
#define ALL "every function 12% slower"
#define OTHER "other changes"

static const struct {
    const char *group, *title;
    Scenario scenario;
} ROWS[] = {
    { SAME, "2% noise", { .machine_noise = 0.02 } },
    { SAME, "4% noise", { .machine_noise = 0.04 } },
    { SAME, "10% noise", { .machine_noise = 0.1 } },
    { SAME, "40% noise", { .machine_noise = 0.4 } },
    { SAME, "2% noise, 3 runs", { 3, .machine_noise = 0.02 } },
    { SAME, "10% noise, 3 runs", { 3, .machine_noise = 0.1 } },
    { SAME, "10% noise, 2 runs", { 2, .machine_noise = 0.1 } },
    { SAME, "10% noise, 1 run", { 1, .machine_noise = 0.1 } },
    { SAME, "10% noise, the base saved as one sum", { .machine_noise = 0.1, .base_is_sum = TRUE } },
    { SAME, "2% noise, a hiccup in one run of ten", { .machine_noise = 0.02, .hiccups = 0.1 } },
    { SAME,
      "10% noise, and 30% in each of 5 functions",
      { .functions = 5, .machine_noise = 0.1, .own_noise = 0.3 } },
    { SAME,
      "10% noise, and 20% in a function with 70%",
      { .share = 0.7, .machine_noise = 0.1, .f0_noise = 0.2 } },
    { SAME,
      "2% noise, 3% in each function, function limit 5%",
      { .machine_noise = 0.02, .own_noise = 0.03, .function_limit = 5 } },
    { SAME,
      "2% noise, 30% in one function, function limit 5%",
      { .machine_noise = 0.02, .f0_noise = 0.3, .function_limit = 5 } },
    { SAME,
      "2% noise within pairs and 20% between, 12 pairs",
      { 12, 30, .machine_noise = 0.02, .pair_noise = 0.2, .paired = TRUE } },
    { ONE, "10% noise", { .machine_noise = 0.1, .f0_growth = 1 } },
    { ONE,
      "10% noise, 3% in each function",
      { .machine_noise = 0.1, .own_noise = 0.03, .f0_growth = 1 } },
    { ONE, "10% noise, 5 functions", { .functions = 5, .machine_noise = 0.1, .f0_growth = 1 } },
    { ONE,
      "10% noise, the function had 70%",
      { .share = 0.7, .machine_noise = 0.1, .f0_growth = 1.0 / 7 } },
    { ONE, "10% noise, 2,000 samples", { .samples = 2000, .machine_noise = 0.1, .f0_growth = 1 } },
    { ONE, "10% noise, 3 runs", { 3, .machine_noise = 0.1, .f0_growth = 1 } },
    { ONE,
      "2% noise, a hiccup in one run of ten",
      { .machine_noise = 0.02, .hiccups = 0.1, .f0_growth = 1 } },
    { ALL, "10% noise", { .machine_noise = 0.1, .growth = 0.12 } },
    { ALL, "2% noise", { .machine_noise = 0.02, .growth = 0.12 } },
    { ALL, "10% noise, 3 runs", { 3, .machine_noise = 0.1, .growth = 0.12 } },
    { ALL, "10% noise, 1 run", { 1, .machine_noise = 0.1, .growth = 0.12 } },
    { ALL,
      "2% noise, a hiccup in one run of ten",
      { .machine_noise = 0.02, .hiccups = 0.1, .growth = 0.12 } },
    { OTHER,
      "a function with 70% is 20% faster, 10% noise",
      { .share = 0.7, .machine_noise = 0.1, .f0_growth = -0.2 } },
    { OTHER,
      "two functions in three are 15% faster, 10% noise",
      { .machine_noise = 0.1, .most_growth = -0.15 } },
    { OTHER,
      "a function with 10% is 25% slower, 3% noise and 3% in each, function limit 5%",
      { .machine_noise = 0.03, .own_noise = 0.03, .f0_growth = 0.25, .function_limit = 5 } },
};

int main(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(ROWS); i++) {
        Outcomes outcomes = simulate(ROWS[i].scenario, TRIALS);

        printf("%s\t%s\tof %d, %u pass, %u inconclusive, %u regressed", ROWS[i].group,
               ROWS[i].title, TRIALS, outcomes.verdicts[MP_VERDICT_PASS],
               outcomes.verdicts[MP_VERDICT_INCONCLUSIVE], outcomes.verdicts[MP_VERDICT_REGRESSED]);
        if (ROWS[i].scenario.f0_growth > 0)
            printf(", %u with it named first", outcomes.named);
        putchar('\n');
    }
    return 0;
}
