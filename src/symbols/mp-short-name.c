#include "symbols/mp-short-name.h"

enum {
    MAX_NESTING = 256,
    MAX_COMPONENTS = 32, /* of one path; the outer ones of a longer path count as one */
};

typedef enum {
    PART_RETURN_TYPE,
    PART_OWN_SCOPE, /* outer scopes of the function itself */
    PART_ARGUMENT,  /* the only kind that leaves a mark where it is left out */
    PART_OTHER,
} PartKind;

/* Parts nest. Those within a part that is left out are left out with it. */
typedef struct {
    guint32 start, end;
    guint32 position; /* where in the short text it was last left out */
    guint32 after;    /* the index of the first part that is not within it */
    guint8 kind, shown;
} Part;

typedef struct {
    MpText text;
    guint32 at, depth;
    GArray *parts;
    guint32 start; /* of the function's own path */
    gboolean failed;
} Parser;

static void parse_sequence(Parser *parser, char close, gboolean is_argument);

static MpText rest(const Parser *parser)
{
    return mp_text_skip(parser->text, parser->at);
}

static char peek(const Parser *parser, guint32 ahead)
{
    if (parser->at + ahead >= parser->text.len)
        return '\0';
    return parser->text.data[parser->at + ahead];
}

static inline gboolean take(Parser *parser, const char *prefix)
{
    gboolean found = peek(parser, 0) == prefix[0] && mp_text_has_prefix(rest(parser), prefix);

    parser->at += found ? (guint32)strlen(prefix) : 0;
    return found;
}

static void add_part(Parser *parser, PartKind kind, guint32 start, guint32 end)
{
    Part part = { .start = start, .end = end, .kind = (guint8)kind };

    if (end > start)
        g_array_append_val(parser->parts, part);
}

static gboolean is_word_char(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || c == '~' || (guchar)c >= 0x80;
}

static inline guint32 word_length(MpText text)
{
    const char *at = text.data;

    while (at < mp_text_end(text) && is_word_char(*at))
        at++;
    return (guint32)(at - text.data);
}

gsize mp_operator_length(MpText text)
{
    /* Longest first. Template arguments may follow without a space. */
    static const char *const SYMBOLS[] = {
        "<=>", "<<=", ">>=", "->*", "()", "[]", "->", "++", "--", "<<", ">>", "<=", ">=",
        "==",  "!=",  "&&",  "||",  "+=", "-=", "*=", "/=", "%=", "^=", "&=", "|=", "+",
        "-",   "*",   "/",   "%",   "^",  "&",  "|",  "~",  "!",  "=",  "<",  ">",  ",",
    };

    if (!mp_text_take_prefix(&text, "operator"))
        return 0;
    for (gsize i = 0; i < G_N_ELEMENTS(SYMBOLS); i++) {
        if (mp_text_has_prefix(text, SYMBOLS[i]))
            return strlen("operator") + strlen(SYMBOLS[i]);
    }
    return 0;
}

/* In an expression, as in "(a)<(b)" or "{parm#1}<<(2)", it is no bracket. */
static gboolean at_angle_bracket(const Parser *parser)
{
    guint32 at = parser->at;

    if (peek(parser, 0) != '<')
        return FALSE;
    at -= at > 0 && parser->text.data[at - 1] == '<' ? 1 : 0;
    return at == 0 || strchr(")}", parser->text.data[at - 1]) == NULL ||
           mp_text_has_suffix((MpText){ parser->text.data, parser->at }, "operator()");
}

/* NOLINTBEGIN(misc-no-recursion): MAX_NESTING bounds it */

/* From an opening bracket to just past the @close that matches it. */
static void parse_brackets(Parser *parser, char close, gboolean has_arguments)
{
    parser->failed |= ++parser->depth > MAX_NESTING;
    do {
        guint32 start = ++parser->at;

        start += take(parser, " ") ? 1 : 0;
        parse_sequence(parser, close, has_arguments);
        if (has_arguments)
            add_part(parser, PART_ARGUMENT, start, parser->at);
    } while (!parser->failed && peek(parser, 0) == ',');
    parser->failed |= peek(parser, 0) != close;
    parser->at += parser->failed ? 0 : 1;
    parser->depth--;
}

static void parse_parameters(Parser *parser)
{
    guint32 start = parser->at;

    parse_brackets(parser, ')', FALSE);
    while (take(parser, " const") || take(parser, " volatile") || take(parser, " &&") ||
           take(parser, " &")) {
    }
    add_part(parser, PART_OTHER, start, parser->at);
}

/* Returns whether it is a name that somebody chose, which a lambda's and Rust's hash are not. */
static gboolean parse_identifier(Parser *parser)
{
    guint32 start = parser->at;
    gsize length = peek(parser, 0) == 'o' ? mp_operator_length(rest(parser)) : 0;

    if (peek(parser, 0) == '{' || peek(parser, 0) == '<') { /* {lambda()#1}, <T as Trait> */
        gboolean is_type = peek(parser, 0) == '<';

        parse_brackets(parser, is_type ? '>' : '}', FALSE);
        return is_type;
    }
    if (length > 0) {
        parser->at += (guint32)length;
        parser->at += mp_text_has_prefix(rest(parser), " <") ? 1 : 0;
    } else if (take(parser, "operator ")) { /* new, delete, or a conversion */
        parser->failed |= ++parser->depth > MAX_NESTING;
        parse_sequence(parser, '(', FALSE);
        parser->depth--;
    } else {
        parser->at += word_length(rest(parser));
    }
    return parser->text.data[start] != '$'; /* clang's lambdas are $_0 */
}

static gboolean at_rust_hash(const Parser *parser)
{
    guint32 digits = 0;

    while (digits <= 16 && g_ascii_isxdigit(peek(parser, 3 + digits)))
        digits++;
    return digits == 16 && mp_text_has_prefix(rest(parser), "::h");
}

/* Returns whether there were template arguments. */
static gboolean parse_suffixes(Parser *parser, char close)
{
    gboolean is_template = FALSE;

    while (!parser->failed) {
        guint32 start = parser->at;

        if (peek(parser, 0) == '[' && mp_text_has_prefix(rest(parser), "[abi:")) {
            parse_brackets(parser, ']', FALSE);
            add_part(parser, PART_OTHER, start, parser->at);
        } else if (peek(parser, 0) == '(' && close != '(') {
            parse_parameters(parser);
        } else if (at_angle_bracket(parser)) {
            parse_brackets(parser, '>', TRUE);
            is_template = TRUE;
        } else if (peek(parser, 0) == ':' && at_rust_hash(parser)) {
            add_part(parser, PART_OTHER, start, parser->at += sizeof "::h" - 1 + 16);
        } else if (peek(parser, 2) != '<' || mp_text_has_prefix(rest(parser), "::<impl ") ||
                   !take(parser, "::")) {
            break;
        }
    }
    return is_template;
}

/* A function keeps its class or namespace, and a type within its name keeps no scope. */
static void parse_path(Parser *parser, char close)
{
    guint32 starts[MAX_COMPONENTS]; /* of the components, with those that have no name joined on */
    guint32 first = parser->at, count = 0, kept = parser->depth == 0 ? 2 : 1;
    gboolean was_named = TRUE, is_template = FALSE;

    do {
        guint32 start = parser->at;

        if (take(parser, "(anonymous namespace)::"))
            add_part(parser, PART_OWN_SCOPE, start, parser->at);

        gboolean calls_lambda = !was_named && mp_text_has_prefix(rest(parser), "operator()");
        was_named = parse_identifier(parser);
        if (calls_lambda)
            add_part(parser, PART_OTHER, start - 2, parser->at);
        if (count == 0 || (was_named && !calls_lambda))
            starts[count < MAX_COMPONENTS ? count++ : count - 1] = start;
        is_template |= parse_suffixes(parser, close);
    } while (!parser->failed && peek(parser, 2) != '\0' && take(parser, "::"));

    for (guint32 i = 1; i + kept <= count; i++)
        add_part(parser, parser->depth == 0 ? PART_OWN_SCOPE : PART_OTHER, first, starts[i]);

    /* Only a function template's name has a return type, and parameters follow it. */
    if (parser->depth == 0 && is_template && first > 0 && parser->text.data[first - 1] == ' ' &&
        memchr(parser->text.data + first, '(', parser->at - first) != NULL)
        parser->start = first;
}

/* Up to @close, the end of the text or, if it @is_argument, a comma. */
static void parse_sequence(Parser *parser, char close, gboolean is_argument)
{
    for (char c; !parser->failed && (c = peek(parser, 0)) != '\0' && c != close;) {
        guint32 start = parser->at;

        if (c == ',' && is_argument)
            return;
        if (is_word_char(c) || c == '{' || at_angle_bracket(parser) ||
            (c == '(' && mp_text_has_prefix(rest(parser), "(anonymous namespace)::"))) {
            parse_path(parser, close);
        } else if (c == '(' || c == '[') {
            parse_brackets(parser, c == '(' ? ')' : ']', FALSE);
        } else if (c == ' ' && take(parser, " [clone ")) {
            parser->at--;
            parse_brackets(parser, ']', FALSE);
            add_part(parser, PART_OTHER, start, parser->at);
        } else if (!take(parser, "->")) {
            parser->at++;
        }
    }
}

/* NOLINTEND(misc-no-recursion) */

/* The length of a package such as "java.util." or "java/util/" before a class; or 0. */
static guint32 package_length(MpText text)
{
    guint32 at = 0, count = 0;
    char separator = '\0';

    while (at < text.len && g_ascii_islower(text.data[at])) {
        at += word_length(mp_text_skip(text, at));
        if (at == text.len || (text.data[at] != '.' && text.data[at] != '/') ||
            (count++ > 0 && text.data[at] != separator))
            return 0;
        separator = text.data[at++];
    }

    /* With one package and a dot, it is as likely to be a method in Go. */
    gboolean is_java = count > (separator == '.' ? 1 : 0);
    return is_java && at < text.len && g_ascii_isupper(text.data[at]) ? at : 0;
}

/* "java.util.HashMap.get(java.lang.Object)", "Ljava/util/HashMap;::get" and the like. */
static gboolean parse_java(Parser *parser)
{
    MpText text = parser->text;
    const char *open = memchr(text.data, '(', text.len);
    MpText head = open != NULL ? mp_text_between(text.data, open) : text;
    const char *space = open != NULL ? mp_text_find_last(head, ' ') : NULL;
    guint32 start = space != NULL ? (guint32)(space + 1 - text.data) : 0;
    guint32 prefix = start + (start < text.len && text.data[start] == 'L' ? 1 : 0);
    guint32 package = package_length(mp_text_skip(head, MIN(prefix, head.len)));
    MpText member = mp_text_skip(head, MIN(prefix + package, head.len));

    if (package == 0 || (mp_text_find(member, ".") == NULL && mp_text_find(member, ":") == NULL))
        return FALSE;
    parser->start = start;
    add_part(parser, PART_OWN_SCOPE, start, prefix + package);
    if (open == NULL)
        return TRUE;

    const char *close = mp_text_find_last(text, ')');
    guint32 end = close > open ? (guint32)(close + 1 - text.data) : 0;
    add_part(parser, PART_OTHER, (guint32)head.len, end);
    for (guint32 at = (guint32)head.len + 1; at < end; at++) {
        if (strchr("(, ", text.data[at - 1]) != NULL)
            add_part(parser, PART_OTHER, at, at + package_length(mp_text_skip(text, at)));
    }
    return TRUE;
}

/* Names in other languages have brackets too, but after a dot, a slash or a space. */
static gboolean may_be_cplus_or_rust(MpText name)
{
    gsize at = 0;

    while (at < name.len && (is_word_char(name.data[at]) || strchr(" *&", name.data[at]) != NULL))
        at++;
    return mp_text_find(name, "::") != NULL || mp_text_find(name, "operator") != NULL ||
           (at > 0 && at < name.len && strchr("(<[", name.data[at]) != NULL &&
            name.data[at - 1] != ' ');
}

static int compare_parts(gconstpointer first, gconstpointer second)
{
    const Part *a = first;
    const Part *b = second;

    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->end != b->end)
        return a->end > b->end ? -1 : 1;
    return a->kind - b->kind;
}

gboolean mp_shorten_simple_name(MpText name, MpText *out_short)
{
    MpText parameters = name, function = { name.data, 0 };
    const char *scope;

    do {
        scope = function.data;
        function = (MpText){ parameters.data, word_length(parameters) };
        parameters = mp_text_skip(parameters, function.len);
    } while (parameters.len > 2 && mp_text_take_prefix(&parameters, "::"));
    if ((parameters.len > 0 && parameters.data[0] != '(') ||
        memchr(name.data, '$', name.len - parameters.len) != NULL)
        return FALSE;
    *out_short = mp_text_between(scope, parameters.data);
    if (parameters.len == 0)
        return function.len != sizeof "h0123456789abcdef" - 1 || function.data[0] != 'h';
    mp_text_take_suffix(&parameters, " const");
    return function.len > 0 && !mp_text_is(function, "operator") &&
           memchr(parameters.data, ')', parameters.len) == mp_text_end(parameters) - 1;
}

MpShortName mp_short_name_parse(MpText name)
{
    MpText simple;

    if (mp_shorten_simple_name(name, &simple) && simple.len == name.len)
        return (MpShortName){ .name = name };

    Parser parser = { .text = name, .parts = g_array_sized_new(FALSE, FALSE, sizeof(Part), 16) };
    if (!parse_java(&parser) && may_be_cplus_or_rust(name))
        parse_sequence(&parser, '\0', FALSE);
    add_part(&parser, PART_RETURN_TYPE, 0, parser.start);
    if (parser.failed || parser.parts->len == 0) {
        g_array_unref(parser.parts);
        return (MpShortName){ .name = name };
    }
    g_array_sort(parser.parts, compare_parts);

    Part *parts = &g_array_index(parser.parts, Part, 0);
    for (guint i = parser.parts->len; i-- > 0;) {
        parts[i].after = i + 1;
        while (parts[i].after < parser.parts->len && parts[parts[i].after].start < parts[i].end)
            parts[i].after = parts[parts[i].after].after;
    }
    return (MpShortName){ name, parser.start, parser.parts };
}

void mp_short_name_clear(MpShortName *name)
{
    g_clear_pointer(&name->parts, g_array_unref);
}

/* A space is left out before ">", where old compilers needed it. */
static void append_between(const MpShortName *name, guint32 start, guint32 end, GString *out)
{
    const char *text = name->name.data;
    guint32 limit = name->parts != NULL ? MIN(end, (guint32)name->name.len - 1) : 0;

    for (guint32 at = start; at < limit; at++) {
        if (text[at] == ' ' && text[at + 1] == '>') {
            mp_append_text(out, (MpText){ text + start, at - start });
            start = at + 1;
        }
    }
    mp_append_text(out, (MpText){ text + start, end - start });
}

void mp_short_name_append(MpShortName *name, gboolean all_scopes, GString *out)
{
    gsize base = out->len;
    guint32 at = 0;
    gboolean after_ellipsis = FALSE;

    for (guint i = 0; name->parts != NULL && i < name->parts->len;) {
        Part *part = &g_array_index(name->parts, Part, i++);

        if (part->start < at || part->shown || (all_scopes && part->kind == PART_OWN_SCOPE))
            continue;

        /* Arguments that are left out side by side share one ellipsis. */
        gboolean joins = after_ellipsis && part->kind == PART_ARGUMENT && part->start - at <= 2 &&
                         name->name.data[at] == ',';
        if (!joins)
            append_between(name, at, part->start, out);
        if (!joins && part->kind == PART_ARGUMENT)
            mp_append_text(out, mp_text(MP_ELLIPSIS));
        after_ellipsis = part->kind == PART_ARGUMENT;
        part->position = (guint32)(out->len - base);
        at = part->end;
        i = part->after;
    }
    append_between(name, at, (guint32)name->name.len, out);
}

/* Steps through the parts that were left out, in order, but with the return type last. */
typedef struct {
    const MpShortName *name;
    guint next;
    Part *part;  /* NULL at the end */
    guint64 key; /* its position, and its rank among those at that position */
} Cursor;

static void advance(Cursor *cursor)
{
    GArray *parts = cursor->name->parts;
    guint count = parts != NULL ? parts->len : 0;

    while (cursor->next < 2 * count) {
        gboolean last = cursor->next >= count;
        Part *part = &g_array_index(parts, Part, cursor->next++ - (last ? count : 0));

        if (part->shown)
            continue;
        cursor->next = part->after + (last ? count : 0);
        if (last == (part->kind == PART_RETURN_TYPE)) {
            guint64 key = (guint64)(last ? G_MAXINT32 : part->position) << 32;

            cursor->key = cursor->part != NULL ? MAX(key, cursor->key + 1) : key;
            cursor->part = part;
            return;
        }
    }
    cursor->part = NULL;
    cursor->key = G_MAXUINT64;
}

static Cursor first_part(const MpShortName *name)
{
    Cursor cursor = { .name = name };

    advance(&cursor);
    return cursor;
}

/* Without the space that an argument has at its end if ">" follows. */
static MpText text_at(Cursor cursor)
{
    return mp_text_trim((MpText){ cursor.name->name.data + cursor.part->start,
                                  cursor.part->end - cursor.part->start });
}

gboolean mp_short_names_expand(MpShortName *const *names, guint count)
{
    guint64 key = G_MAXUINT64;

    for (guint i = 1; i < count; i++) {
        Cursor a = first_part(names[0]), b = first_part(names[i]);

        while (a.key < key && a.key == b.key && mp_text_equal(text_at(a), text_at(b))) {
            advance(&a);
            advance(&b);
        }
        key = MIN(key, MIN(a.key, b.key));
    }
    for (guint i = 0; i < count && key != G_MAXUINT64; i++) {
        Cursor cursor = first_part(names[i]);

        while (cursor.key < key)
            advance(&cursor);
        if (cursor.key == key)
            cursor.part->shown = TRUE;
    }
    return key != G_MAXUINT64;
}
