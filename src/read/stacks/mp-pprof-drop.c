#include "read/stacks/mp-pprof-drop.h"

static gssize length_without_parameters(const char *name)
{
    const char *bracket = strchr(name, '(');

    while (bracket != NULL &&
           (g_str_has_prefix(bracket, "(anonymous namespace)") ||
            (mp_text_has_suffix(mp_text_between(name, bracket), "operator") && bracket[1] == ')')))
        bracket = strchr(bracket + 1, '(');
    return bracket != NULL ? bracket - name : -1;
}

/* The pattern comes from the file, so it goes to the matcher that does not backtrack. */
gboolean mp_pprof_mark_matches(const MpProfile *profile, const char *pattern, guint8 mark,
                               guint8 *marks)
{
    g_autofree char *whole = g_strdup_printf("^(?:%s)$", pattern);
    g_autoptr(GRegex) regex = g_regex_new(whole, G_REGEX_RAW, 0, NULL);

    if (regex == NULL)
        return FALSE;
    for (MpFunctionId id = 0; id < profile->n_functions && pattern[0] != '\0'; id++) {
        const char *name = profile->functions[id].symbol;

        if (g_regex_match_all_full(regex, name, length_without_parameters(name), 0, 0, NULL, NULL))
            marks[id] = mark;
    }
    return TRUE;
}

void mp_pprof_drop_frames(MpSampleBuilder *sample, const guint8 *dropped)
{
    gsize first = sample->count;

    while (first > 0 && dropped[sample->frames[first - 1].function])
        first--;
    while (first > 0 && !dropped[sample->frames[first - 1].function])
        first--;
    sample->count -= first;
    if (first > 0)
        memmove(sample->frames, sample->frames + first, sample->count * sizeof *sample->frames);
}
