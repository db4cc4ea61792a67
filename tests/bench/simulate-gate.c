/*
 * simulate-gate TRIALS RUNS DRIFT OWN-DRIFT GROWTH FUNCTION-LIMIT
 *
 * Judges simulated recordings of 200 functions, one of them a tenth of the total and the rest
 * Zipf-distributed, at 20,000 samples a run. That one function grows by GROWTH. Each run has a
 * speed that varies by DRIFT, and each function in it one that varies by OWN-DRIFT. All but the
 * counts are in percent; a FUNCTION-LIMIT below 0 is none.
 * Prints how many trials failed, and how many of those named that function first.
 */
#include "analyze/compare/mp-cause.h"
#include "analyze/compare/mp-gate.h"
#include "read/mp-readers.h"

#include <math.h>
#include <stdio.h>

enum {
    N_FUNCTIONS = 200,
    SAMPLES = 20000,
    SEED = 20261225,
    N_ARGUMENTS = 6,
};

typedef struct {
    double trials, runs, drift, own_drift, growth, function_limit;
    GRand *random;
} Simulation;

static double normal(GRand *random)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));

    return radius * cos(2 * G_PI * g_rand_double(random));
}

/* Past a mean of 100 the normal distribution stands in. */
static gint64 poisson(GRand *random, double mean)
{
    if (mean > 100)
        return MAX(llround(mean + sqrt(mean) * normal(random)), 0);

    double least = exp(-mean);
    double product = g_rand_double(random);
    gint64 count = 0;
    for (; product > least; count++)
        product *= g_rand_double(random);
    return count;
}

static MpProfile *record(const Simulation *simulation, double growth)
{
    g_autoptr(GString) folded = g_string_new(NULL);
    double speed = exp(simulation->drift / 100 * normal(simulation->random));
    double harmonic = 0;

    for (int rank = 1; rank < N_FUNCTIONS; rank++)
        harmonic += 1.0 / rank;
    for (int rank = 0; rank < N_FUNCTIONS; rank++) {
        double share = rank == 0 ? 0.1 * (1 + growth / 100) : 0.9 / rank / harmonic;
        double own = exp(simulation->own_drift / 100 * normal(simulation->random));

        g_string_append_printf(folded, "main;f%d %" G_GINT64_FORMAT "\n", rank,
                               poisson(simulation->random, SAMPLES * share * speed * own));
    }

    g_autoptr(MpInput) input = mp_input_new_bytes("run", mp_text(folded->str));
    return mp_read_input(input, NULL, NULL, &(MpReadOptions){ 0 }, NULL);
}

static MpSide *record_side(const Simulation *simulation, double growth)
{
    MpSide *side = mp_side_new("side");
    g_autoptr(GError) error = NULL;

    for (int run = 0; run < simulation->runs; run++) {
        if (!mp_side_add(side, record(simulation, growth), "run", &(MpLoadOptions){ 0 }, &error))
            g_error("%s", error->message);
    }
    if (!mp_side_seal(side, &error))
        g_error("%s", error->message);
    return side;
}

static void try_once(const Simulation *simulation, guint *failed, guint *named)
{
    const MpLimits limits = { .max_function_increase = { .value = simulation->function_limit,
                                                         .is_share =
                                                             simulation->function_limit >= 0 },
                              .min_share = 1 };
    MpSide *base = record_side(simulation, 0);
    MpSide *new_side = record_side(simulation, simulation->growth);
    g_autoptr(MpComparison) comparison =
        mp_comparison_new(base, new_side, &(MpComparisonOptions){ .drift = 0.1 }, NULL);
    g_autoptr(MpGate) gate = mp_gate_new(comparison, &limits, NULL);

    if (gate->verdict != MP_VERDICT_REGRESSED)
        return;

    g_autoptr(GArray) causes = mp_find_causes(comparison, TRUE);
    (*failed)++;
    if (strcmp(mp_row_name(comparison, comparison->rows), "f0") == 0 && causes->len > 0 &&
        g_array_index(causes, guint32, 0) == 0 && !mp_moved_together(comparison))
        (*named)++;
}

int main(int argc, char **argv)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    Simulation simulation = { .random = random };
    double *settings[N_ARGUMENTS] = { &simulation.trials, &simulation.runs,
                                      &simulation.drift,  &simulation.own_drift,
                                      &simulation.growth, &simulation.function_limit };
    guint failed = 0;
    guint named = 0;

    for (int i = 0; i < N_ARGUMENTS; i++) {
        if (argc != N_ARGUMENTS + 1 || !mp_text_to_double(mp_text(argv[i + 1]), settings[i])) {
            (void)fputs("usage: simulate-gate TRIALS RUNS DRIFT OWN-DRIFT GROWTH FUNCTION-LIMIT\n",
                        stderr);
            return 2;
        }
    }
    for (int trial = 0; trial < simulation.trials; trial++)
        try_once(&simulation, &failed, &named);
    printf("%u %u\n", failed, named);
    return 0;
}
