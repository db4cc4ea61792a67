#include "model/mp-normal-name.h"

#include "model/mp-demangle.h"

enum {
    RUST_HASH_DIGITS = 16,
    MAX_REWRITTEN_BYTES = 4096, /* longer names are left as they are, which bounds the time */
};

/* What GCC and LLVM put after a symbol, with a number after that. */
static const char *const CLONE_KINDS[] = { ".isra",       ".constprop", ".part",  ".cold",
                                           ".llvm",       ".lto_priv",  ".clone", ".specialized",
                                           ".localalias", ".__uniq" };

/* A part of a runtime's names that varies. */
typedef struct {
    MpNameScope scope;
    const char *hint; /* a name without this text cannot match, which saves trying the pattern */
    const char *pattern, *replacement;
} Rewrite;

#define V8_TIER ":(?!:)[*~^+']*(.*?)(?::\\d+){0,2}$"

static const Rewrite REWRITES[] = {
    /* Classes that the JVM generates. */
    { MP_ACROSS_RUNS, "$$Lambda", "(\\$\\$Lambda)(\\$\\d+)?([/.+]0x[0-9a-f]+|/\\d+)?", "\\1" },
    { MP_ACROSS_RUNS, "Form$", "(LambdaForm\\$[A-Za-z]+)[/.+](0x[0-9a-f]+|\\d+)", "\\1" },
    { MP_ACROSS_RUNS, "$Proxy", "(\\$Proxy)\\d+", "\\1" },
    { MP_ACROSS_RUNS, "Generated", "(Generated(?:Method|Constructor)Accessor)\\d+", "\\1" },
    { MP_ACROSS_RUNS, "CGLIB$$", "(CGLIB\\$\\$)[0-9a-f]+", "\\1" },

    /* Frames for processes and threads: py-spy's, async-profiler's and stackcollapse-perf's. */
    { MP_ACROSS_RUNS, "process ", "^process \\d+:", "process:" },
    { MP_ACROSS_RUNS, "thread (", "^thread \\((0x[0-9A-Fa-f]+|\\d+)\\)", "thread" },
    { MP_ACROSS_RUNS, " tid=", " tid=\\d+\\]$", "]" },
    { MP_ACROSS_RUNS, "-", "-(\\d+|\\?)/\\d+$", "" },

    /* JIT tiers: the JVM's, then V8's. */
    { MP_ACROSS_BUILDS, "_[", "(:\\d+)?_\\[[ji01]\\]$", "" },
    { MP_ACROSS_BUILDS, "JS:", "^JS" V8_TIER, "JS:\\1" },
    { MP_ACROSS_BUILDS, "Compile:", "^LazyCompile" V8_TIER, "JS:\\1" },
    { MP_ACROSS_BUILDS, "Function:", "^(?:Interpreted)?Function" V8_TIER, "JS:\\1" },
    { MP_ACROSS_BUILDS, "js:", "^[*~^+]+(?=\\S* \\S+\\.[cm]?js:\\d)", "" },

    /* Types with no name, as clang prints them: "(lambda at /src/a.cc:3:13)". */
    { MP_ACROSS_RUNS, " at /", "(\\((?:lambda|unnamed|anonymous)(?: \\w+)? at )/[^():]*/", "\\1" },
    { MP_ACROSS_BUILDS, " at ",
      "(\\((?:lambda|unnamed|anonymous)(?: \\w+)? at [^():]+):\\d+:\\d+\\)", "\\1)" },

    { MP_ACROSS_BUILDS, "{closure:", ":\\d+(-\\d+)?\\}", "}" },
    { MP_ACROSS_BUILDS, "[go.shape.", "(?=\\[go\\.shape\\.)(\\[(?:[^][]++|(?1))*+\\])", "[...]" },
};

/* A script's file at the end of a name, and perhaps a line: "hot /srv/a.js:3:13". */
static const char SCRIPT_LOCATION[] =
    "(?<=[ (:])([^ (:)}]++(?<=\\.py|\\.js|\\.mjs|\\.cjs|\\.ts|\\.rb|\\.php|\\.lua))"
    "((?::\\d+(?:[:-]\\d+)?)?)[)}]?$";
static const char *const SCRIPT_HINTS[] = { ".py", "js", ".ts", ".rb", ".php", ".lua" };

static const GRegex *compile_once(GRegex **regex, const char *pattern)
{
    if (g_once_init_enter(regex))
        g_once_init_leave(regex, g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL));
    return *regex;
}

static void rewrite(GString *name, MpNameScope scope)
{
    static GRegex *regexes[G_N_ELEMENTS(REWRITES)];

    /* Every name that a rule is for has one of these, and most native symbols have none. */
    if (strpbrk(name->str, "$ -[.{*~^+") == NULL)
        return;
    for (gsize i = 0; i < G_N_ELEMENTS(REWRITES) && name->len <= MAX_REWRITTEN_BYTES; i++) {
        const Rewrite *rule = &REWRITES[i];

        if (rule->scope > scope || strstr(name->str, rule->hint) == NULL)
            continue;

        g_autofree char *result = g_regex_replace(compile_once(&regexes[i], rule->pattern),
                                                  name->str, -1, 0, rule->replacement, 0, NULL);
        if (result != NULL && result[0] != '\0')
            g_string_assign(name, result);
    }
}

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

/* A file and a line number, with its colon, within a name. Either may be empty. */
typedef struct {
    MpText file, line;
} Location;

/* py-spy's "name (file:12)", where the file can be of any kind. */
static gboolean find_bracketed_location(MpText name, Location *out)
{
    const char *open = mp_text_take_suffix(&name, ")") ? mp_text_find(name, " (") : NULL;
    if (open == NULL)
        return FALSE;

    MpText file = mp_text_between(open + 2, mp_text_end(name));
    if (!drop_number(&file, ':') && !mp_text_has_suffix(file, ".py"))
        return FALSE;
    drop_number(&file, ':'); /* then the first was a column */
    *out = (Location){ file, mp_text_between(mp_text_end(file), mp_text_end(name)) };
    return TRUE;
}

/* @name ends in a NUL. */
static gboolean find_location(MpText name, Location *out)
{
    static GRegex *regex;
    g_autoptr(GMatchInfo) match = NULL;
    gboolean may_have_one = FALSE;
    int start, middle, end;

    if (find_bracketed_location(name, out))
        return TRUE;
    if (name.len > MAX_REWRITTEN_BYTES || memchr(name.data, '.', name.len) == NULL)
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(SCRIPT_HINTS); i++)
        may_have_one |= strstr(name.data, SCRIPT_HINTS[i]) != NULL;
    if (!may_have_one ||
        !g_regex_match(compile_once(&regex, SCRIPT_LOCATION), name.data, 0, &match))
        return FALSE;
    g_match_info_fetch_pos(match, 1, &start, &middle);
    g_match_info_fetch_pos(match, 2, &middle, &end);
    *out = (Location){ mp_text_between(name.data + start, name.data + middle),
                       mp_text_between(name.data + middle, name.data + end) };
    return TRUE;
}

static void erase_location(GString *name, gboolean file, gboolean line)
{
    Location location;

    if (!find_location(mp_string_text(name), &location))
        return;
    if (line)
        g_string_erase(name, location.line.data - name->str, (gssize)location.line.len);
    if (file)
        g_string_erase(name, location.file.data - name->str, (gssize)location.file.len);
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

void mp_normal_name_object(GString *out, MpText path, MpNameScope scope)
{
    MpText name = mp_path_tail(path, 1);
    gboolean has_process_id =
        mp_text_find(name, ".map") != NULL || mp_text_find(name, "jitted-") != NULL;

    if (scope == MP_ACROSS_BUILDS || has_process_id)
        mp_append_unversioned(out, name);
    else
        mp_append_text(out, name);
}

/* Grouping by file or object makes such symbols, and so does perf for code that has none. */
static gboolean names_a_file(const MpFunction *function, MpText symbol)
{
    if (function->file == NULL && function->object == NULL && mp_text_has_prefix(symbol, "/"))
        return TRUE;
    return mp_text_has_prefix(symbol, "[") && mp_text_has_suffix(symbol, "]") &&
           (mp_text_find(symbol, ".so") != NULL || mp_text_has_suffix(symbol, ".map]"));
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
        mp_demangle(name, key);
        return;
    }
    take_hash(&name, "::h");

    /* Which of its symbols a constructor has depends on the compiler, and on inlining. */
    gsize digit = mp_find_constructor_variant(mp_append_text(key, name)->str);
    if (digit > 0)
        key->str[digit] = '2';
}

MpNormalName mp_normal_name_find(const MpFunction *function, MpNameScope scope, GString *key)
{
    MpText symbol = mp_pooled_text(function->symbol);
    MpNormalName normal = { mp_pooled_text(function->file), mp_pooled_text(function->object) };
    Location location;

    g_string_truncate(key, 0);
    if (names_a_file(function, symbol)) {
        normal.object = normal.object.len > 0 ? normal.object : symbol;
        if (scope == MP_ACROSS_RUNS && normal.file.len == 0 && symbol.data[0] == '/')
            normal.file = symbol;
        mp_normal_name_object(key, symbol, scope);
    } else {
        if (scope == MP_ACROSS_BUILDS)
            append_name(key, symbol, &normal);
        else
            mp_append_text(key, symbol);
        rewrite(key, scope);
        if (symbol.len > 0 && find_location(symbol, &location)) {
            normal.file = location.file;
            erase_location(key, TRUE, scope == MP_ACROSS_BUILDS);
        }
    }
    if (function->variant != NULL &&
        (scope == MP_ACROSS_RUNS || !mp_function_has_position(function)))
        g_string_append(g_string_append_c(key, '\n'), function->variant);
    return normal;
}

void mp_normal_name_symbol(const MpFunction *function, GString *symbol)
{
    MpText name = without_clone_suffixes(mp_pooled_text(function->symbol));

    take_hash(&name, "::h");
    rewrite(mp_append_text(g_string_truncate(symbol, 0), name), MP_ACROSS_BUILDS);
    erase_location(symbol, FALSE, TRUE);
}
