#include "analyze/mp-normal-name.h"

#include "symbols/mp-demangle.h"

enum {
    RUST_HASH_DIGITS = 16
};

/* What GCC and LLVM put after a symbol, with a number after that. */
static const char *const CLONE_KINDS[] = { ".isra",       ".constprop", ".part",  ".cold",
                                           ".llvm",       ".lto_priv",  ".clone", ".specialized",
                                           ".localalias", ".__uniq" };

static gboolean drop_number(MpText *text, char separator)
{
    gsize len = text->len;

    while (len > 0 && mp_is_digit(text->data[len - 1]))
        len--;
    if (len == text->len || len == 0 || text->data[len - 1] != separator)
        return FALSE;
    text->len = len - 1;
    return TRUE;
}

static gboolean take_bare_suffix(MpText *symbol)
{
    MpText rest = *symbol;

    if (!drop_number(&rest, '.'))
        return mp_text_take_suffix(symbol, ".cold") || mp_text_take_suffix(symbol, ".localalias");
    for (gsize i = 0; i < G_N_ELEMENTS(CLONE_KINDS); i++) {
        if (mp_text_take_suffix(&rest, CLONE_KINDS[i])) {
            *symbol = rest;
            return TRUE;
        }
    }
    return FALSE;
}

/* Demanglers write suffixes as "f(int) [clone .isra.0]" or "f(int) (.llvm.42)". */
static gboolean take_bracketed_suffix(MpText *symbol, const char *open, const char *close)
{
    MpText rest = *symbol;

    if (!mp_text_take_suffix(&rest, close) || !take_bare_suffix(&rest))
        return FALSE;
    while (take_bare_suffix(&rest)) {
    }
    if (!mp_text_take_suffix(&rest, open))
        return FALSE;
    *symbol = rest;
    return TRUE;
}

static MpText without_clone_suffixes(MpText symbol)
{
    MpText rest = symbol;

    while (take_bare_suffix(&rest) || take_bracketed_suffix(&rest, " [clone ", "]") ||
           take_bracketed_suffix(&rest, " (", ")")) {
    }
    return rest.len > 0 ? rest : symbol;
}

static gboolean take_hash(MpText *symbol, const char *before)
{
    if (symbol->len < RUST_HASH_DIGITS)
        return FALSE;

    MpText rest = { symbol->data, symbol->len - RUST_HASH_DIGITS };
    for (gsize i = 0; i < RUST_HASH_DIGITS; i++) {
        if (!g_ascii_isxdigit(mp_text_end(rest)[i]))
            return FALSE;
    }
    if (!mp_text_take_suffix(&rest, before) || rest.len == 0)
        return FALSE;
    *symbol = rest;
    return TRUE;
}

static gboolean is_mangled_rust(MpText symbol)
{
    return mp_text_has_prefix(symbol, "_R") || mp_text_has_prefix(symbol, "__R") ||
           (mp_text_take_suffix(&symbol, "E") && take_hash(&symbol, "17h"));
}

/* py-spy's "name (file.py:12)", or "name (file.py)". @out_name ends in the bracket. */
static gboolean split_frame(MpText symbol, MpText *out_name, MpText *out_file)
{
    const char *open = mp_text_take_suffix(&symbol, ")") ? mp_text_find(symbol, " (") : NULL;
    if (open == NULL)
        return FALSE;

    MpText file = mp_text_between(open + 2, mp_text_end(symbol));
    if (!drop_number(&file, ':') && !mp_text_has_suffix(file, ".py"))
        return FALSE;
    *out_name = mp_text_between(symbol.data, file.data);
    *out_file = file;
    return TRUE;
}

void mp_append_unversioned(GString *out, MpText path)
{
    MpText name = mp_path_tail(path, 1);

    mp_append_text(out, mp_text_between(path.data, name.data));
    while (name.len > 0) {
        gsize len = 1;

        while (len < name.len && strchr(".-]", name.data[len]) == NULL)
            len++;

        MpText part = { name.data, len };
        guint64 hash;
        gboolean is_version = drop_number(&part, '.') || drop_number(&part, '-') ||
                              (len == RUST_HASH_DIGITS + 1 && name.data[0] == '-' &&
                               mp_text_to_hex(mp_text_skip(part, 1), &hash));
        if (!is_version)
            mp_append_text(out, part);
        name = mp_text_skip(name, len);
    }
}

/* Grouping by file or object makes such symbols, and so does perf for code that has none. */
static gboolean names_a_file(const MpFunction *function, MpText symbol)
{
    if (function->file == NULL && function->object == NULL && mp_text_has_prefix(symbol, "/"))
        return TRUE;
    return mp_text_has_prefix(symbol, "[") && mp_text_has_suffix(symbol, "]") &&
           mp_text_find(symbol, ".so") != NULL;
}

static void append_name(GString *key, MpText symbol, MpNormalName *normal)
{
    const char *tick = normal->object.len == 0 ? mp_text_find(symbol, "`") : NULL;

    /* DTrace's "libc.so.1`malloc". */
    if (tick != NULL && memchr(symbol.data, ' ', (gsize)(tick - symbol.data)) == NULL &&
        mp_text_find(mp_text_between(symbol.data, tick), ".so") != NULL) {
        mp_append_unversioned(key, mp_text_between(symbol.data, tick));
        symbol = mp_text_between(tick, mp_text_end(symbol));
    }

    MpText name = without_clone_suffixes(symbol);
    normal->is_clone = name.len < symbol.len;
    if (is_mangled_rust(name)) {
        mp_demangle(name, key); /* which leaves out the hashes */
    } else {
        take_hash(&name, "::h");
        mp_append_text(key, name);
    }
}

MpNormalName mp_normal_name_find(const MpFunction *function, GString *key)
{
    MpText symbol = mp_pooled_text(function->symbol);
    MpNormalName normal = { mp_pooled_text(function->file), mp_pooled_text(function->object) };
    MpText name;

    g_string_truncate(key, 0);
    if (names_a_file(function, symbol)) {
        normal.object = normal.object.len > 0 ? normal.object : symbol;
        mp_append_unversioned(key, mp_path_tail(symbol, 1));
    } else if (split_frame(symbol, &name, &normal.file)) {
        mp_append_text(key, name);
    } else {
        append_name(key, symbol, &normal);
    }
    if (function->variant != NULL)
        g_string_append(g_string_append_c(key, '\n'), function->variant);
    return normal;
}

void mp_normal_name_symbol(const MpFunction *function, GString *symbol)
{
    MpText name = without_clone_suffixes(mp_pooled_text(function->symbol));
    MpText file;

    g_string_truncate(symbol, 0);
    if (split_frame(name, &name, &file)) {
        g_string_append_c(mp_append_text(mp_append_text(symbol, name), file), ')');
    } else {
        take_hash(&name, "::h");
        mp_append_text(symbol, name);
    }
}
