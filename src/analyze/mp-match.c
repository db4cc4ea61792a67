#include "analyze/mp-match.h"

#include "base/mp-error.h"
#include "symbols/mp-names.h"
#include "symbols/mp-short-name.h"

enum {
    MAX_NEAR_MISSES = 3,
    MAX_COMPARED_BYTES = 48,
    MAX_SEARCHED_BYTES = 128,
    MAX_HINT_CHARACTERS = 40, /* of each near miss */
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

char *mp_exact_pattern(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *escaped = g_regex_escape_string(valid, -1);

    return g_strconcat("^", escaped, "$", NULL);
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
        g_autofree char *valid = g_utf8_make_valid(name, -1);
        g_autofree char *start =
            g_utf8_substring(valid, 0, MIN(g_utf8_strlen(valid, -1), MAX_HINT_CHARACTERS));

        if (g_strcmp0(name, last) != 0)
            g_string_append_printf(hint, "%s%s%s", shown++ == 0 ? "; near misses: " : ", ", start,
                                   strcmp(start, valid) != 0 ? MP_ELLIPSIS : "");
        last = name;
    }
    mp_warn(warnings, "no-match", "%s '%s' matches nothing%s", option, pattern, hint->str);
}

enum {
    BY_REGEX = 1,
    LITERALLY = 2,
};

typedef struct {
    const char *text;
    GRegex *regex; /* NULL if it can only be meant literally */
    char *only;    /* the one name that it matches, as "^main$" does; that needs no search */
    GError *error; /* if it is no regular expression, and may not be a name either */
    gboolean has_operators;
    gboolean can_span_words; /* it has a space, a literal bracket, or ".*" in its middle */
    guint8 *matches;         /* by function */
    guint8 any;
} Pattern;

static void clear_pattern(gpointer data)
{
    Pattern *pattern = data;

    g_clear_pointer(&pattern->regex, g_regex_unref);
    g_clear_error(&pattern->error);
    g_free(pattern->only);
    g_free(pattern->matches);
}

/* Returns: (transfer full) (nullable): the ASCII name for which mp_exact_pattern gives @text. */
static char *find_only_name(const char *text)
{
    g_autoptr(GString) name = g_string_new(NULL);

    for (gsize i = 1, len = strlen(text); i + 1 < len; i++) {
        i += text[i] == '\\' ? 1 : 0;
        g_string_append_c(name, text[i]);
    }

    g_autofree char *exact = mp_exact_pattern(name->str);
    return g_str_is_ascii(text) && strcmp(exact, text) == 0 ? g_strdup(name->str) : NULL;
}

/* What is surely a name must stay one in a profile that lacks it, as the base of a diff may. */
static Pattern compile(const char *option, const char *text, guint32 n_functions)
{
    const char *keyword = g_strrstr(text, "operator");
    Pattern pattern = { .text = text,
                        .has_operators = strpbrk(text, "\\^$|?*+()[]{}") != NULL,
                        .can_span_words =
                            g_regex_match_simple(" |\\\\\\(|.\\.\\*.", text, G_REGEX_RAW, 0),
                        .matches = MP_NEW_ARRAY(guint8, n_functions) };

    if (strcmp(text, "|") == 0 ||
        (keyword != NULL && mp_operator_length(mp_text(keyword)) == strlen(keyword) &&
         pattern.has_operators && strpbrk(text, "\\^$|?*+()[]{}") > keyword))
        return pattern;
    pattern.regex = mp_pattern_new(option, text, &pattern.error);
    pattern.only = find_only_name(text);
    if (strlen(text) == 1)
        g_clear_error(&pattern.error);
    return pattern;
}

/* Whether @name is @text, perhaps with scopes before it and template arguments after it. */
static gboolean is_called(MpText name, const char *text)
{
    if (!mp_text_has_suffix(name, text) && mp_text_take_suffix(&name, "<" MP_ELLIPSIS ">"))
        name = mp_text_trim(name);
    return mp_text_take_suffix(&name, text) && (name.len == 0 || mp_text_has_suffix(name, "::"));
}

/* "^std::" must not match a function for returning a std::string, so matches end past @start. */
static gboolean matches_past(const GRegex *regex, const char *name, gsize start)
{
    g_autoptr(GMatchInfo) match = NULL;
    gint end = 0;

    if (start == 0 || !g_utf8_validate(name, -1, NULL))
        return mp_pattern_matches(regex, name);
    return g_regex_match(regex, name, 0, &match) && g_match_info_fetch_pos(match, 0, NULL, &end) &&
           (gsize)end > start;
}

static void try_pattern(Pattern *pattern, MpFunctionId id, const char *name, gsize start)
{
    if (pattern->has_operators && is_called(mp_text(name), pattern->text))
        pattern->matches[id] |= LITERALLY;
    else if (pattern->matches[id] == 0 && pattern->regex != NULL &&
             (pattern->only != NULL ? strcmp(name, pattern->only) == 0
                                    : matches_past(pattern->regex, name, start)))
        pattern->matches[id] |= BY_REGEX;
    pattern->any |= pattern->matches[id];
}

static void try_name(GArray *patterns, MpFunctionId id, const char *name, gsize start)
{
    for (guint i = 0; i < patterns->len; i++)
        try_pattern(&g_array_index(patterns, Pattern, i), id, name, start);
}

/*
 * Only some functions of a file have "(file:line)" after their names. A pattern that could match
 * that part alone would choose those by accident, so it sees the name without it.
 */
static void try_unique_name(GArray *patterns, MpFunctionId id, const char *name)
{
    const char *place = g_str_has_suffix(name, ")") ? g_strrstr(name, " (") : NULL;
    g_autofree char *bare = g_strndup(name, place != NULL ? (gsize)(place - name) : strlen(name));

    for (guint i = 0; i < patterns->len; i++) {
        Pattern *pattern = &g_array_index(patterns, Pattern, i);

        try_pattern(pattern, id, pattern->can_span_words ? name : bare, 0);
    }
}

/* A plain word is never taken for a path: "parse" must not become all of parse.c in one build. */
static void try_paths(Pattern *pattern, const MpProfile *profile, const guint8 *used)
{
    g_autoptr(GString) text = g_string_new(pattern->text);

    g_string_replace(text, "\\", "", 0);
    for (MpFunctionId id = strpbrk(text->str, "/.") != NULL ? profile->n_functions : 0; id-- > 0;) {
        const MpFunction *function = &profile->functions[id];

        if (used[id] && ((function->file != NULL && strstr(function->file, text->str) != NULL) ||
                         (function->object != NULL && strstr(function->object, text->str) != NULL)))
            pattern->any = pattern->matches[id] = BY_REGEX;
    }
}

/* The length of @name without a symbol version, as in "pow@@GLIBC_2.29". "@plt" is none. */
static gsize unversioned_length(const char *name)
{
    const char *at = strchr(name, '@');

    return at != NULL && (at[1] == '@' || g_ascii_isupper(at[1])) ? (gsize)(at - name) : 0;
}

/* Tries the names that do not depend on what other functions are called. */
static void try_function(GArray *patterns, const MpProfile *profile, MpFunctionId id,
                         MpMangling mangling, GString *full, GString *shortened)
{
    const MpFunction *function = &profile->functions[id];

    mp_plain_name(function, mangling, g_string_truncate(full, 0));

    g_auto(MpShortName) name =
        mp_short_name_parse(mp_text(mangling == MP_MANGLING_NATIVE ? full->str : ""));
    try_name(patterns, id, full->str, name.start);
    if (name.start > 0)
        try_name(patterns, id, full->str + name.start, 0);
    for (int all_scopes = 0; name.parts != NULL && all_scopes <= 1; all_scopes++) {
        mp_short_name_append(&name, all_scopes, g_string_truncate(shortened, 0));
        try_name(patterns, id, shortened->str, 0);
    }

    gsize len = mangling == MP_MANGLING_NATIVE ? unversioned_length(full->str) : 0;
    if (len > 0)
        try_name(patterns, id,
                 g_string_append_len(g_string_truncate(shortened, 0), full->str, (gssize)len)->str,
                 name.start);
    if (strcmp(full->str, function->symbol) != 0)
        try_name(patterns, id, function->symbol, 0);
    for (guint i = 0; function->details != NULL && i < function->details->aliases->len; i++)
        try_name(patterns, id, function->details->aliases->pdata[i], 0);
}

/* Whether a pattern may hold what a report adds to a name to make it unique. */
static gboolean needs_unique_names(const GArray *patterns)
{
    for (guint i = 0; i < patterns->len; i++) {
        const Pattern *pattern = &g_array_index(patterns, Pattern, i);

        if (pattern->any == 0 || strchr(pattern->text, ' ') != NULL)
            return TRUE;
    }
    return FALSE;
}

guint8 *mp_match_functions(const MpProfile *profile, const char *option, const GPtrArray *texts,
                           gboolean demangle, GPtrArray *warnings, GError **error)
{
    g_autofree guint8 *used = mp_profile_used_functions(profile);
    g_autofree guint8 *matched = MP_NEW_ARRAY(guint8, profile->n_functions);
    g_autoptr(MpNames) names = mp_names_new(profile, used, demangle);
    g_autoptr(GPtrArray) short_names = g_ptr_array_new();
    g_autoptr(GArray) patterns = g_array_new(FALSE, FALSE, sizeof(Pattern));
    g_autoptr(GString) full = g_string_new(NULL), shortened = g_string_new(NULL);

    g_array_set_clear_func(patterns, clear_pattern);
    for (guint i = 0; i < texts->len; i++) {
        Pattern pattern = compile(option, texts->pdata[i], profile->n_functions);
        g_array_append_val(patterns, pattern);
    }
    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        if (used[id])
            try_function(patterns, profile, id, demangle ? profile->mangling : MP_MANGLING_NONE,
                         full, shortened);
    }
    for (MpFunctionId id = needs_unique_names(patterns) ? profile->n_functions : 0; id-- > 0;) {
        if (!used[id])
            continue;

        const char *name = mp_names_get(names, id), *short_name = mp_names_short(names, id);
        mp_plain_name(&profile->functions[id], demangle ? profile->mangling : MP_MANGLING_NONE,
                      g_string_truncate(full, 0));
        if (strcmp(name, full->str) != 0)
            try_unique_name(patterns, id, name);
        if (strcmp(short_name, name) != 0)
            try_unique_name(patterns, id, short_name);
        g_ptr_array_add(short_names, (gpointer)short_name);
    }
    for (guint i = 0; i < patterns->len; i++) {
        Pattern *pattern = &g_array_index(patterns, Pattern, i);
        guint8 wanted = (pattern->any & LITERALLY) != 0 ? LITERALLY : BY_REGEX;

        if (pattern->any == 0)
            try_paths(pattern, profile, used);
        if (pattern->any == 0 && pattern->error != NULL) {
            g_propagate_error(error, g_steal_pointer(&pattern->error));
            return NULL;
        }
        if (pattern->any == 0)
            mp_warn_of_no_match(warnings, option, pattern->text, short_names);
        for (MpFunctionId id = 0; id < profile->n_functions; id++)
            matched[id] |= (pattern->matches[id] & wanted) != 0;
    }
    return g_steal_pointer(&matched);
}
