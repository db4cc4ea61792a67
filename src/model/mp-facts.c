#include "model/mp-facts.h"

/* Each list is in the order of the bits. */
static const char *const FACT_NAMES[] = {
    "damaged",           "cut",          "crashed",
    "missing-processes", "replayed",     "metric-dropped",
    "files-are-modules", "lost-samples", "items-only",
    "skips-callers",     NULL,
};
static const char *const FILTER_OPTIONS[] = {
    "--focus",  "--ignore",   "--hide",
    "--where",  "--group-by", "--overhead",
    "--root",   "--leaf",     "--collapse-recursion",
    "--rename", "--time",     NULL,
};

G_STATIC_ASSERT(G_N_ELEMENTS(FACT_NAMES) == MP_N_FACTS + 1);

static guint find_bit(const char *const *names, MpText name)
{
    for (guint i = 0; names[i] != NULL; i++) {
        if (mp_text_is(name, names[i]))
            return 1U << i;
    }
    return 0;
}

const char *mp_fact_name(MpFacts fact)
{
    return FACT_NAMES[g_bit_nth_lsf(fact, -1)];
}

MpFacts mp_fact_parse(MpText name)
{
    return find_bit(FACT_NAMES, name);
}

const char *mp_filter_option(MpFilterKind kind)
{
    return FILTER_OPTIONS[g_bit_nth_lsf(kind, -1)];
}

MpFilterKind mp_filter_parse(MpText option)
{
    return find_bit(FILTER_OPTIONS, option);
}
