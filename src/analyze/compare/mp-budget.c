/*
 * GKeyFile reads this syntax, but it merges a repeated group, lets a repeated key win, and gives no
 * line numbers. A budget that is misread passes by accident, so the lines are read here.
 */
#include "analyze/compare/mp-budget.h"

#include "analyze/mp-match.h"
#include "base/mp-memory.h"

typedef enum {
    TAKES_ANY, /* a cost, or a percentage */
    TAKES_COST,
    TAKES_SHARE,
    TAKES_COUNT, /* a bare number, or for an increase a percentage */
} Takes;

typedef struct {
    const char *name;
    MpQuantity quantity;
    gboolean is_cap;
    Takes takes;
    guint percentile;
} Key;

static const Key KEYS[] = {
    { "max-total", MP_QUANTITY_INCLUSIVE, TRUE, TAKES_COST },
    { "max-self", MP_QUANTITY_SELF, TRUE, TAKES_ANY },
    { "max-inclusive", MP_QUANTITY_INCLUSIVE, TRUE, TAKES_ANY },
    { "max-share", MP_QUANTITY_SELF, TRUE, TAKES_SHARE },
    { "max-calls", MP_QUANTITY_CALLS, TRUE, TAKES_COUNT },
    { "max-increase", MP_QUANTITY_INCLUSIVE, FALSE, TAKES_ANY },
    { "max-self-increase", MP_QUANTITY_SELF, FALSE, TAKES_ANY },
    { "max-calls-increase", MP_QUANTITY_CALLS, FALSE, TAKES_COUNT },
    { "max-p50", MP_QUANTITY_LATENCY, TRUE, TAKES_COST, 50 },
    { "max-p90", MP_QUANTITY_LATENCY, TRUE, TAKES_COST, 90 },
    { "max-p95", MP_QUANTITY_LATENCY, TRUE, TAKES_COST, 95 },
    { "max-p99", MP_QUANTITY_LATENCY, TRUE, TAKES_COST, 99 },
    { "max-p50-increase", MP_QUANTITY_LATENCY, FALSE, TAKES_ANY, 50 },
    { "max-p90-increase", MP_QUANTITY_LATENCY, FALSE, TAKES_ANY, 90 },
    { "max-p95-increase", MP_QUANTITY_LATENCY, FALSE, TAKES_ANY, 95 },
    { "max-p99-increase", MP_QUANTITY_LATENCY, FALSE, TAKES_ANY, 99 },
};

typedef struct {
    MpBudget *budget;
    MpPosition at;
    MpRule *rule;      /* the one being read, or NULL */
    GHashTable *names; /* of the rules so far */
    GHashTable *keys;  /* of this rule so far */
} Parser;

static void free_rule(gpointer data)
{
    MpRule *rule = data;

    g_clear_pointer(&rule->match, g_regex_unref);
    g_array_unref(rule->limits);
    g_free(rule->name);
    g_free(rule);
}

static MpBudget *new_budget(const char *path)
{
    MpBudget *budget = MP_NEW_ARRAY(MpBudget, 1);

    *budget = (MpBudget){ g_strdup(path), g_ptr_array_new_with_free_func(free_rule) };
    return budget;
}

void mp_budget_free(MpBudget *budget)
{
    g_ptr_array_unref(budget->rules);
    g_free(budget->path);
    g_free(budget);
}

static gboolean finish_rule(const MpRule *rule, GError **error)
{
    if (rule == NULL)
        return TRUE;
    if (rule->limits->len == 0)
        return mp_fail_at(error, MP_ERROR_MALFORMED, rule->at, "rule %s sets no limit", rule->name);
    for (guint i = 0; i < rule->limits->len && rule->match == NULL; i++) {
        const MpRuleLimit *limit = &g_array_index(rule->limits, MpRuleLimit, i);

        if (limit->quantity == MP_QUANTITY_LATENCY)
            return mp_fail_at(error, MP_ERROR_MALFORMED, limit->at,
                              "%s needs a match, to say whose calls are meant", limit->key);
        if (limit->is_cap && limit->amount.is_share) {
            return mp_fail_at(error, MP_ERROR_MALFORMED, limit->at,
                              "%s: a share needs a match, since the total is always 100%%",
                              limit->key);
        }
    }
    return TRUE;
}

static gboolean begin_rule(Parser *parser, MpText line, GError **error)
{
    MpText name = mp_text_skip(line, 1);

    if (!finish_rule(parser->rule, error))
        return FALSE;
    if (!mp_text_take_suffix(&name, "]") || !mp_text_is(mp_text_take_word(&name), "rule") ||
        mp_text_trim(name).len == 0)
        return mp_fail_expected(error, parser->at, "[rule NAME]", line);

    MpRule *rule = parser->rule = g_new(MpRule, 1);
    *rule = (MpRule){ .name = mp_text_dup(mp_text_trim(name)),
                      .limits = g_array_new(FALSE, FALSE, sizeof(MpRuleLimit)),
                      .at = parser->at };
    g_ptr_array_add(parser->budget->rules, rule);
    g_hash_table_remove_all(parser->keys);

    const MpRule *earlier = g_hash_table_lookup(parser->names, rule->name);
    if (earlier != NULL) {
        return mp_fail_at(error, MP_ERROR_MALFORMED, parser->at,
                          "rule %s is repeated; it began on line %zu", rule->name,
                          earlier->at.line);
    }
    g_hash_table_insert(parser->names, rule->name, rule);
    return TRUE;
}

static gboolean read_limit(Parser *parser, const Key *key, const char *value, GError **error)
{
    static const char *const EXPECTED[] = {
        [TAKES_ANY] = "an amount such as 500, 200ms, 2MiB or 3%",
        [TAKES_COST] = "a cost such as 500, 200ms or 2MiB",
        [TAKES_SHARE] = "a share such as 3%",
        [TAKES_COUNT] = "a number of calls",
    };
    MpRuleLimit limit = { key->name, key->quantity, key->is_cap, key->percentile,
                          .at = parser->at };
    const MpAmount *amount = &limit.amount;

    if (!mp_amount_parse(value, &limit.amount, NULL) ||
        (key->takes == TAKES_COST && amount->is_share) ||
        (key->takes == TAKES_SHARE && !amount->is_share) ||
        (key->takes == TAKES_COUNT && (amount->unit != NULL || (key->is_cap && amount->is_share))))
        return mp_fail_expected(error, parser->at, EXPECTED[key->takes], mp_text(value));
    g_array_append_val(parser->rule->limits, limit);
    return TRUE;
}

static gboolean read_match(Parser *parser, const char *value, GError **error)
{
    g_autofree char *place = g_strdup_printf("%s:%zu", parser->at.path, parser->at.line);

    if (value[0] == '\0')
        return mp_fail_expected(error, parser->at, "a regular expression", mp_text(value));
    parser->rule->match = mp_pattern_new(place, value, error);
    return parser->rule->match != NULL;
}

static gboolean fail_on_key(const Parser *parser, const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new("match, optional");

    for (gsize i = 0; i < G_N_ELEMENTS(KEYS); i++)
        g_string_append_printf(known, ", %s", KEYS[i].name);
    return mp_fail_at(error, MP_ERROR_MALFORMED, parser->at,
                      "unknown key \"%.60s\"; expected one of %s", name, known->str);
}

static gboolean read_setting(Parser *parser, MpText line, GError **error)
{
    if (parser->rule == NULL || memchr(line.data, '=', line.len) == NULL)
        return mp_fail_expected(error, parser->at, parser->rule ? "KEY=VALUE" : "[rule NAME]",
                                line);

    g_autofree char *name = mp_text_dup(mp_text_trim(mp_text_take_field(&line, '=')));
    g_autofree char *value = mp_text_dup(mp_text_trim(line));
    if (!g_hash_table_add(parser->keys, g_strdup(name))) {
        return mp_fail_at(error, MP_ERROR_MALFORMED, parser->at, "%s is repeated in rule %s", name,
                          parser->rule->name);
    }
    if (strcmp(name, "match") == 0)
        return read_match(parser, value, error);
    if (strcmp(name, "optional") == 0) {
        parser->rule->optional = strcmp(value, "true") == 0;
        return parser->rule->optional || strcmp(value, "false") == 0 ||
               mp_fail_expected(error, parser->at, "true or false", mp_text(value));
    }
    for (gsize i = 0; i < G_N_ELEMENTS(KEYS); i++) {
        if (strcmp(name, KEYS[i].name) == 0)
            return read_limit(parser, &KEYS[i], value, error);
    }
    return fail_on_key(parser, name, error);
}

static gboolean read_line(Parser *parser, MpText line, GError **error)
{
    if (memchr(line.data, '\r', line.len) != NULL)
        return mp_fail_at(error, MP_ERROR_MALFORMED, parser->at,
                          "expected lines that end in LF or CRLF, found a bare CR");
    if (line.len == 0 || line.data[0] == '#')
        return TRUE;
    if (memchr(line.data, '\0', line.len) != NULL)
        return mp_fail_expected(error, parser->at, "text", line);
    return line.data[0] == '[' ? begin_rule(parser, line, error)
                               : read_setting(parser, line, error);
}

MpBudget *mp_budget_parse(MpText bytes, const char *path, GError **error)
{
    g_autoptr(MpBudget) budget = new_budget(path);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    Parser parser = { .budget = budget, .at.path = budget->path, .names = names, .keys = keys };
    while (bytes.len > 0) {
        parser.at.line++;
        if (!read_line(&parser, mp_text_trim(mp_text_take_line(&bytes)), error))
            return NULL;
    }
    if (parser.rule == NULL) {
        mp_fail(error, MP_ERROR_MALFORMED, "%s: expected a [rule NAME], found none", path);
        return NULL;
    }
    return finish_rule(parser.rule, error) ? g_steal_pointer(&budget) : NULL;
}
