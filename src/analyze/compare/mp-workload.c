#include "analyze/compare/mp-workload.h"

/* Returns: (nullable): the first, in order, of the modules that @side has and @other lacks. */
static const char *find_extra_module(const MpSide *side, const MpSide *other)
{
    const char *first = NULL;
    GHashTableIter iter;
    gpointer module;

    g_hash_table_iter_init(&iter, side->modules);
    while (g_hash_table_iter_next(&iter, &module, NULL)) {
        if (!g_hash_table_contains(other->modules, module) &&
            (first == NULL || strcmp(module, first) < 0))
            first = module;
    }
    return first;
}

gboolean mp_check_workloads(const MpComparison *comparison, GPtrArray *workload_warnings)
{
    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        const MpSide *side = comparison->sides[id];
        const char *module = find_extra_module(side, comparison->sides[MP_NEW - id]);

        if (module != NULL)
            mp_warn(workload_warnings, "modules-differ",
                    "the builds are of different modules: only %s has %s", side->title, module);
    }

    if (mp_warnings_contain(comparison->sides[MP_NEW]->profile->warnings, "all-replayed"))
        mp_warn(workload_warnings, "nothing-built",
                "the new side built nothing, so it measured nothing; clear Lake's cache");

    gboolean differ = workload_warnings->len > 0;
    if (comparison->total[MP_NEW] * 2 < comparison->total[MP_BASE])
        mp_warn(workload_warnings, "total-halved",
                "the total fell by more than half, as it does when a benchmark crashes; if the "
                "gain is real, renew the baseline");
    return differ;
}
