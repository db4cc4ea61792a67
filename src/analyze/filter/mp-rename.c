/* --rename. */
#include "analyze/filter/mp-reshape.h"

#include "analyze/mp-match.h"
#include "base/mp-error.h"
#include "symbols/mp-names.h"
#include "symbols/mp-short-name.h"

typedef struct {
    GRegex *regex;
    char *replacement;
    gboolean replaces_all, matched;
} Rule;

static void clear_rule(gpointer data)
{
    Rule *rule = data;

    g_clear_pointer(&rule->regex, g_regex_unref);
    g_free(rule->replacement);
}

/* Takes what is before the next @delimiter that has no backslash. FALSE if there is none. */
static gboolean take_field(const char **at, char delimiter, gboolean is_regex, GString *field)
{
    for (; **at != '\0' && **at != delimiter; ++*at) {
        if (**at == '\\' && (*at)[1] != '\0') {
            gboolean is_literal = (*at)[1] == delimiter || (*at)[1] == '&';

            if (is_regex || !is_literal)
                g_string_append_c(field, '\\');
            g_string_append_c(field, *++*at);
        } else if (**at == '&' && !is_regex) {
            g_string_append(field, "\\g<0>");
        } else {
            g_string_append_c(field, **at);
        }
    }
    return **at != '\0' && *(*at)++ == delimiter;
}

static gboolean parse_rule(const char *text, Rule *rule, GError **error)
{
    g_autoptr(GString) pattern = g_string_new(NULL), replacement = g_string_new(NULL);
    gboolean has_delimiter = text[0] == 's' && g_ascii_ispunct(text[1]) && text[1] != '\\';
    const char *at = has_delimiter ? text + 2 : text;

    if (!has_delimiter || !take_field(&at, text[1], TRUE, pattern) ||
        !take_field(&at, text[1], FALSE, replacement) || at[strspn(at, "gi")] != '\0' ||
        !g_utf8_validate(replacement->str, -1, NULL) ||
        !g_regex_check_replacement(replacement->str, NULL, NULL))
        return mp_fail(error, MP_ERROR_USAGE,
                       "--rename: expected s/RE/TEXT/, with g or i after it, found \"%s\"", text);
    if (strchr(at, 'i') != NULL)
        g_string_prepend(pattern, "(?i)");
    rule->replaces_all = strchr(at, 'g') != NULL;
    rule->replacement = g_strdup(replacement->str);
    rule->regex = mp_pattern_new("--rename", pattern->str, error);
    return rule->regex != NULL;
}

static gboolean replace_match(const GMatchInfo *match, GString *result, gpointer data)
{
    Rule *rule = data;
    g_autofree char *text = g_match_info_expand_references(match, rule->replacement, NULL);

    g_string_append(result, text != NULL ? text : "");
    rule->matched = TRUE;
    return !rule->replaces_all;
}

/* Returns: (transfer full) (nullable): NULL if @rule does not match, or would leave no name. */
static char *substitute(Rule *rule, const char *name)
{
    if (!mp_pattern_matches(rule->regex, name))
        return NULL;

    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *result =
        g_regex_replace_eval(rule->regex, valid, -1, 0, 0, replace_match, rule, NULL);
    return result != NULL && result[0] != '\0' ? g_steal_pointer(&result) : NULL;
}

/* A rule that does not match the full name is tried on the short one. */
static gboolean apply_rule(Rule *rule, GString *name, gboolean has_short_name)
{
    g_autofree char *renamed = substitute(rule, name->str);

    if (renamed == NULL && has_short_name) {
        g_auto(MpShortName) parsed = mp_short_name_parse(mp_text(name->str));
        g_autoptr(GString) short_name = g_string_new(NULL);

        mp_short_name_append(&parsed, FALSE, short_name);
        renamed = parsed.parts != NULL ? substitute(rule, short_name->str) : NULL;
    }
    if (renamed != NULL)
        g_string_assign(name, renamed);
    return renamed != NULL;
}

MpProfile *mp_rename(const MpProfile *profile, const GPtrArray *texts, gboolean demangle,
                     GError **error)
{
    g_autoptr(GArray) rules = g_array_new(FALSE, TRUE, sizeof(Rule));
    g_autoptr(MpStrings) pool = mp_strings_new();
    g_autoptr(GString) name = g_string_new(NULL);
    g_autofree MpNewName *names = MP_NEW_ARRAY(MpNewName, profile->n_functions);
    MpMangling mangling = demangle ? profile->mangling : MP_MANGLING_NONE;

    g_array_set_clear_func(g_array_set_size(rules, texts->len), clear_rule);
    for (guint i = 0; i < texts->len; i++) {
        if (!parse_rule(texts->pdata[i], &g_array_index(rules, Rule, i), error))
            return NULL;
    }
    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        mp_plain_name(&profile->functions[id], mangling, g_string_truncate(name, 0));
        for (guint i = 0; i < rules->len; i++)
            names[id].replaces |=
                apply_rule(&g_array_index(rules, Rule, i), name, mangling == MP_MANGLING_NATIVE);
        names[id].key = names[id].symbol = mp_strings_intern(pool, mp_text(name->str));
    }

    MpProfile *renamed = mp_merge_by_name(profile, names, FALSE, error);
    for (guint i = 0; renamed != NULL && i < texts->len; i++) {
        if (!g_array_index(rules, Rule, i).matched)
            mp_warn(renamed->warnings, "no-match", "--rename '%s' matches nothing",
                    (const char *)texts->pdata[i]);
        mp_profile_add_filter(renamed, MP_FILTER_RENAME, texts->pdata[i]);
    }
    return renamed;
}
