/*
 * A label is read from the right, where the numbers are:
 *
 *     low-level C    mercury__[fn__]MODULE__NAME_ARITY_MODE[_iLABEL]
 *     high-level C   [mercury__]MODULE__NAME_ARITY_{p,f}_MODE[_LABEL]
 *
 * The compiler adds to NAME when it makes one procedure from another, and escapes a name that is
 * no C identifier with "f_".
 */
#include "symbols/mp-mercury-label.h"

enum {
    UNUSED_ARGS_MODES = 10000
};

static const struct {
    const char *mnemonic, *operator;
} OPERATORS[] = {
    { "not_equal", "\\=" },
    { "greater_or_equal", ">=" },
    { "less_or_equal", "=<" },
    { "equal", "=" },
    { "less_than", "<" },
    { "greater_than", ">" },
    { "minus", "-" },
    { "plus", "+" },
    { "times", "*" },
    { "slash", "/" },
    { "comma", "," },
    { "semicolon", ";" },
    { "cut", "!" },
    { "tuple", "{}" },
    { "cons", "[|]" },
    { "nil", "[]" },
};

static const struct {
    const char *low_level, *high_level;
    MpProcedureKind kind;
} TYPE_PREDICATES[] = {
    { "__Unify___", "__Unify____", MP_PROCEDURE_UNIFY },
    { "__Compare___", "__Compare____", MP_PROCEDURE_COMPARE },
    { "__Index___", "__Index____", MP_PROCEDURE_INDEX },
};

static const struct {
    const char *prefix;
    MpProcedureKind kind;
} ORIGINS[] = {
    { "IntroducedFrom__", MP_PROCEDURE_LAMBDA },
    { "DeforestationIn__", MP_PROCEDURE_DEFORESTATION },
    { "AccFrom__", MP_PROCEDURE_ACCUMULATOR },
    { "TypeSpecOf__", MP_PROCEDURE_ORDINARY },
};

/* Takes @marker and the digits after it from the end of @text. */
static inline gboolean take_number(MpText *text, const char *marker, gint64 *out_number)
{
    MpText rest = *text;

    while (rest.len > 0 && mp_is_digit(rest.data[rest.len - 1]))
        rest.len--;

    MpText digits = mp_text_skip(*text, rest.len);
    if (!mp_text_take_suffix(&rest, marker) || !mp_text_to_count(digits, out_number))
        return FALSE;
    *text = rest;
    return TRUE;
}

static gboolean decode_character_codes(MpText codes, char *out, gsize size, gsize *out_len)
{
    gint64 code;

    for (*out_len = 0; codes.len > 0;) {
        if (!mp_text_to_count(mp_text_take_field(&codes, '_'), &code) || code == 0 ||
            code > 0x10ffff || *out_len + 6 > size)
            return FALSE;
        *out_len += (gsize)g_unichar_to_utf8((gunichar)code, out + *out_len);
    }
    return *out_len > 0;
}

/* Returns @name, or what it stands for, in @out, if it is escaped. */
static MpText unescape(MpText name, char *out, gsize size)
{
    MpText rest = name;
    const char *start = NULL;
    gsize len;

    if (!mp_text_take_prefix(&rest, "f_"))
        return name;
    if (decode_character_codes(rest, out, size, &len))
        return (MpText){ out, len };
    if (mp_text_take_prefix(&rest, "_"))
        start = "f_";
    for (gsize i = 0; i < G_N_ELEMENTS(OPERATORS) && start == NULL; i++) {
        if (mp_text_take_prefix(&rest, OPERATORS[i].mnemonic))
            start = OPERATORS[i].operator;
    }
    if (start == NULL || strlen(start) + rest.len >= size)
        return name;
    len = g_strlcpy(out, start, size);
    memcpy(out + len, rest.data, rest.len);
    return (MpText){ out, len + rest.len };
}

static void take_suffixes(MpText *name, MpProcedure *procedure)
{
    gint64 number;

    if (name->len == 0 || !mp_is_digit(name->data[name->len - 1]))
        return;

    gboolean extra = take_number(name, "__uab", &number);
    if (extra || take_number(name, "__ua", &number)) {
        procedure->extra_unused = extra;
        procedure->unused_args = procedure->mode;
        procedure->mode = number % UNUSED_ARGS_MODES;
    }
    take_number(name, "__ho", &procedure->specialization);
}

static gboolean starts_name(MpText text, gboolean high_level)
{
    if (text.len == 0 || (high_level && text.data[0] == '_'))
        return TRUE;
    if (!g_ascii_isupper(text.data[0]))
        return high_level && mp_text_has_prefix(text, "f__");
    for (gsize i = 0; i < G_N_ELEMENTS(ORIGINS); i++) {
        if (mp_text_has_prefix(text, ORIGINS[i].prefix))
            return TRUE;
    }
    return mp_text_has_prefix(text, "UnusedArgs__");
}

static void split_module(MpText text, gboolean high_level, MpProcedure *procedure)
{
    procedure->module = (MpText){ text.data, 0 };
    procedure->name = text;
    if (starts_name(text, FALSE))
        return;
    for (gsize i = 1; i + 2 < text.len; i++) {
        if (text.data[i] != '_' || text.data[i + 1] != '_' ||
            (high_level && i == 1 && text.data[0] == 'f'))
            continue;
        procedure->module.len = i;
        procedure->name = mp_text_skip(text, i + 2);
        if (starts_name(procedure->name, high_level))
            return;
        i += 2;
    }
}

static gboolean take_type_specialization(MpText *name, MpProcedure *procedure)
{
    const char *start = mp_text_find(*name, "__[");
    gsize depth = 0;

    for (const char *at = start; at != NULL && at < mp_text_end(*name); at++) {
        depth += *at == '[' ? 1 : 0;
        if (*at == ']' && --depth == 0) {
            procedure->type_specialization = mp_text_between(start + 2, at + 1);
            *name = mp_text_between(name->data, start);
            return TRUE;
        }
    }
    return FALSE;
}

/* A name that only looks like the compiler's stays an ordinary one. */
static void take_origin(MpProcedure *procedure)
{
    for (gsize i = 0; i < G_N_ELEMENTS(ORIGINS); i++) {
        MpText name = procedure->name;
        gboolean specialized = ORIGINS[i].kind == MP_PROCEDURE_ORDINARY;

        if (!mp_text_take_prefix(&name, ORIGINS[i].prefix))
            continue;

        gboolean from_function = mp_text_take_prefix(&name, "func__");
        if (!from_function && !mp_text_take_prefix(&name, "pred__") &&
            !(specialized && mp_text_take_prefix(&name, "pred_or_func__")))
            return;
        if (specialized ? !take_type_specialization(&name, procedure)
                        : !take_number(&name, "__", &procedure->sequence) ||
                              !take_number(&name, "__", &procedure->line))
            return;
        procedure->kind = ORIGINS[i].kind;
        procedure->name = name;
        procedure->is_function = from_function || (specialized && procedure->is_function);
        return;
    }
}

static gboolean take_type_predicate(MpText *text, gboolean high_level, MpProcedure *procedure)
{
    for (gsize i = 0; i < G_N_ELEMENTS(TYPE_PREDICATES); i++) {
        if (mp_text_take_prefix(text, high_level ? TYPE_PREDICATES[i].high_level
                                                 : TYPE_PREDICATES[i].low_level)) {
            procedure->kind = TYPE_PREDICATES[i].kind;
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean finish(MpProcedure *procedure)
{
    if (procedure->kind == MP_PROCEDURE_ORDINARY && procedure->name.len > 0 &&
        g_ascii_isupper(procedure->name.data[0]))
        take_origin(procedure);
    if (procedure->kind == MP_PROCEDURE_COMPARE || procedure->kind == MP_PROCEDURE_INDEX)
        return procedure->name.len > 0 && procedure->mode == 0;
    return procedure->name.len > 0;
}

static gboolean take_kind_and_mode(MpText *text, MpProcedure *procedure)
{
    procedure->is_function = take_number(text, "_f_", &procedure->mode);
    return procedure->is_function || take_number(text, "_p_", &procedure->mode);
}

static gboolean parse_high_level(MpText text, MpProcedure *procedure)
{
    gint64 last = -1;

    if (!mp_text_has_prefix(text, "mercury____"))
        mp_text_take_prefix(&text, "mercury__");

    gboolean ordinary = take_kind_and_mode(&text, procedure) ||
                        (take_number(&text, "_", &last) && take_kind_and_mode(&text, procedure));
    if (ordinary)
        procedure->label = last;
    else
        procedure->mode = last;
    if (procedure->mode < 0 || !take_number(&text, "_", &procedure->arity))
        return FALSE;

    take_suffixes(&text, procedure);
    split_module(text, TRUE, procedure);
    if (!ordinary && !take_type_predicate(&procedure->name, TRUE, procedure))
        return FALSE;
    procedure->escaped_module = TRUE;
    procedure->name = unescape(procedure->name, procedure->decoded, sizeof procedure->decoded);
    if (procedure->name.data == procedure->decoded)
        take_suffixes(&procedure->name, procedure);
    return finish(procedure);
}

static gboolean parse_low_level(MpText text, MpProcedure *procedure)
{
    if (!mp_text_take_prefix(&text, "mercury__"))
        return FALSE;
    take_number(&text, "_i", &procedure->label);
    if (!take_number(&text, "_", &procedure->mode) || !take_number(&text, "_", &procedure->arity))
        return FALSE;

    procedure->is_function = mp_text_take_prefix(&text, "fn__");
    take_type_predicate(&text, FALSE, procedure);
    text = unescape(text, procedure->decoded, sizeof procedure->decoded);
    take_suffixes(&text, procedure);
    split_module(text, FALSE, procedure);
    return finish(procedure);
}

static MpProcedure *reset(MpProcedure *procedure)
{
    procedure->kind = MP_PROCEDURE_ORDINARY;
    procedure->is_function = procedure->extra_unused = procedure->escaped_module = FALSE;
    procedure->module = procedure->name = procedure->type_specialization = mp_text(NULL);
    procedure->arity = procedure->mode = procedure->line = procedure->sequence = -1;
    procedure->specialization = procedure->unused_args = procedure->label = -1;
    return procedure;
}

gboolean mp_procedure_parse(MpText label, MpProcedure *out_procedure)
{
    if (!mp_text_take_prefix(&label, "_entry_") && mp_text_take_prefix(&label, "_"))
        mp_text_take_prefix(&label, "_entry_");
    return parse_high_level(label, reset(out_procedure)) ||
           parse_low_level(label, reset(out_procedure));
}

void mp_procedure_module(const MpProcedure *procedure, GString *out)
{
    char decoded[sizeof procedure->decoded];
    MpText module = procedure->escaped_module ? unescape(procedure->module, decoded, sizeof decoded)
                                              : procedure->module;

    for (gsize i = 0; i < module.len; i++) {
        gboolean separator = mp_text_has_prefix(mp_text_skip(module, i), "__");

        g_string_append_c(out, separator ? '.' : module.data[i]);
        i += separator ? 1 : 0;
    }
}
