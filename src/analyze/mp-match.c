#include "analyze/mp-match.h"

#include "base/mp-error.h"
#include "symbols/mp-names.h"

enum {
    MAX_NEAR_MISSES = 3,
    MAX_COMPARED_BYTES = 48,
    MAX_SEARCHED_BYTES = 512,
};

typedef struct {
    guint distance;
    const char *name;
} NearMiss;

GRegex *mp_pattern_new(const char *option, const char *pattern, GError **error)
{
    g_autofree char *valid = g_utf8_make_valid(pattern, -1);
    g_autoptr(GError) failure = NULL;
    GRegex *regex = g_regex_new(valid, 0, 0, &failure);

    if (regex == NULL) {
        const char *reason = g_strrstr(failure->message, ": ");

        mp_fail(error, MP_ERROR_USAGE, "%s: expected a regular expression, found \"%s\": %s",
                option, pattern, reason != NULL ? reason + 2 : failure->message);
    }
    return regex;
}

gboolean mp_pattern_matches(const GRegex *regex, const char *text)
{
    if (text == NULL || g_utf8_validate(text, -1, NULL))
        return g_regex_match(regex, text != NULL ? text : "", 0, NULL);

    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_regex_match(regex, valid, 0, NULL);
}

/* The fewest edits, case aside, that make @wanted a part of @name. */
static guint distance_to_part(MpText wanted, const char *name)
{
    guint edits[MAX_COMPARED_BYTES + 1];
    guint best = (guint)wanted.len;

    for (guint i = 0; i < G_N_ELEMENTS(edits); i++)
        edits[i] = i;
    for (gsize at = 0; name[at] != '\0' && at < MAX_SEARCHED_BYTES; at++) {
        guint diagonal = 0;

        for (gsize i = 1; i <= wanted.len; i++) {
            guint replaced = diagonal + (wanted.data[i - 1] != g_ascii_tolower(name[at]) ? 1 : 0);

            diagonal = edits[i];
            edits[i] = MIN(replaced, MIN(edits[i], edits[i - 1]) + 1);
        }
        best = MIN(best, edits[wanted.len]);
    }
    return best;
}

static int compare_near_misses(gconstpointer first, gconstpointer second)
{
    const NearMiss *a = first;
    const NearMiss *b = second;

    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    if (strlen(a->name) != strlen(b->name))
        return strlen(a->name) < strlen(b->name) ? -1 : 1;
    return strcmp(a->name, b->name);
}

void mp_warn_of_no_match(GPtrArray *warnings, const char *option, const char *pattern,
                         const GPtrArray *names)
{
    g_autoptr(GString) wanted = g_string_new(NULL);
    g_autoptr(GString) hint = g_string_new(NULL);
    g_autoptr(GArray) misses = g_array_new(FALSE, FALSE, sizeof(NearMiss));
    const char *last = NULL;

    for (const char *at = pattern; *at != '\0' && wanted->len < MAX_COMPARED_BYTES; at++) {
        if (strchr("^$\\*+?", *at) == NULL)
            g_string_append_c(wanted, g_ascii_tolower(*at));
    }
    for (guint i = 0; i < names->len; i++) {
        NearMiss miss = { distance_to_part(mp_text(wanted->str), names->pdata[i]),
                          names->pdata[i] };

        /* Within a long name, something is always one edit away from a short pattern. */
        gboolean meaningful =
            miss.distance == 0 || wanted->len >= 5 || strlen(miss.name) <= wanted->len + 3;
        if (meaningful && miss.distance <= (wanted->len + 1) / 3)
            g_array_append_val(misses, miss);
    }
    g_array_sort(misses, compare_near_misses);
    for (guint i = 0, shown = 0; i < misses->len && shown < MAX_NEAR_MISSES; i++) {
        const char *name = g_array_index(misses, NearMiss, i).name;

        if (g_strcmp0(name, last) != 0)
            g_string_append_printf(hint, "%s%s", shown++ == 0 ? "; near misses: " : ", ", name);
        last = name;
    }
    mp_warn(warnings, "no-match", "%s '%s' matches nothing%s", option, pattern, hint->str);
}

static gboolean matches_function(const GRegex *regex, const MpFunction *function, const char *name)
{
    if (mp_pattern_matches(regex, name) ||
        (strcmp(name, function->symbol) != 0 && mp_pattern_matches(regex, function->symbol)))
        return TRUE;
    for (guint i = 0; function->details != NULL && i < function->details->aliases->len; i++) {
        if (mp_pattern_matches(regex, function->details->aliases->pdata[i]))
            return TRUE;
    }
    return FALSE;
}

guint8 *mp_match_functions(const MpProfile *profile, const char *option, const GPtrArray *patterns,
                           gboolean demangle, GPtrArray *warnings, GError **error)
{
    g_autofree guint8 *used = mp_profile_used_functions(profile);
    g_autofree guint8 *matched = MP_NEW_ARRAY(guint8, profile->n_functions);
    g_autoptr(MpNames) names = mp_names_new(profile, used, demangle);
    g_autoptr(GPtrArray) tried = g_ptr_array_new();
    g_autoptr(GString) plain = g_string_new(NULL);

    for (guint p = 0; p < patterns->len; p++) {
        g_autoptr(GRegex) regex = mp_pattern_new(option, patterns->pdata[p], error);
        gboolean any = FALSE;

        if (regex == NULL)
            return NULL;
        g_ptr_array_set_size(tried, 0);
        for (MpFunctionId id = 0; id < profile->n_functions; id++) {
            const MpFunction *function = &profile->functions[id];

            if (!used[id])
                continue;

            /* "^parse$" should not stop matching because there are two functions called parse. */
            const char *name = mp_names_get(names, id);
            mp_plain_name(function, demangle ? profile->mangling : MP_MANGLING_NONE,
                          g_string_truncate(plain, 0));
            if (matches_function(regex, function, plain->str) ||
                (strcmp(name, plain->str) != 0 && mp_pattern_matches(regex, name)))
                any = matched[id] = TRUE;
            g_ptr_array_add(tried, (gpointer)name);
        }
        if (!any)
            mp_warn_of_no_match(warnings, option, patterns->pdata[p], tried);
    }
    return g_steal_pointer(&matched);
}
