/* The streaming JSON layer. */
#include "read/json/mp-json-reader.h"
#include "unit/support.h"

typedef struct {
    GString *log, *name;
    double size;
    GArray *numbers;
} Tree;

static void begin_node(gpointer state)
{
    g_string_append_c(((Tree *)state)->log, '(');
}

static gboolean end_node(const MpJsonReader *json G_GNUC_UNUSED, gpointer state,
                         GError **error G_GNUC_UNUSED)
{
    g_string_append_c(((Tree *)state)->log, ')');
    return TRUE;
}

static gboolean take_name(const MpJsonReader *json, gpointer state, GError **error)
{
    Tree *tree = state;

    g_string_append(tree->log, tree->name->str);
    return tree->name->len > 0 || mp_json_fail_expected(json, "a name", mp_text(""), error);
}

static const MpJsonField NODES[2];
static const MpJsonField NODE[] = {
    { "name", MP_JSON_STRING, offsetof(Tree, name), .end = take_name },
    { "size", MP_JSON_NUMBER, offsetof(Tree, size) },
    { "size", MP_JSON_NUMBERS, offsetof(Tree, numbers) },
    { "children", MP_JSON_ARRAY, .members = NODES },
    { 0 },
};
static const MpJsonField NODES[2] = {
    { MP_JSON_ITEM, MP_JSON_OBJECT, .members = NODE, .begin = begin_node, .end = end_node },
};

/* Returns: (transfer full): the error's message, or the tree in brackets with its last size. */
static char *read_tree(const char *text)
{
    g_autoptr(MpInput) input = mp_input_new_bytes("input", mp_text(text));
    g_autoptr(GString) log = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    Tree tree = { log, name, 0, NULL };
    gboolean done = mp_json_read(input, NODES, &tree, &error);

    g_clear_pointer(&tree.numbers, g_array_unref);
    return done ? g_strdup_printf("%s %.17g", log->str, tree.size) : g_strdup(error->message);
}

TEST(test_tables_and_errors)
{
    static const ReadingCase cases[] = {
        { "{\"children\":[{\"name\":\"b\"},{\"name\":7}],\"name\":\"a\\u00b5\"}",
          "((b)(7)a\u00b5) 0" },
        { "{\"x\":{\"name\":\"no\",\"size\":[[1]]},\"\":1,\"size\":-2.5e1,\"name\":null}",
          "() -25" },
        { "{\"size\":[1,null]}", "() 0" },
        { "[]", "input: byte 1: expected an object, found \"[\"" },
        { "{\"children\":[{},{\"children\":true}]}",
          "input: byte 32: expected an array at children[1].children, found \"true\"" },
        { "{\"children\":[null]}",
          "input: byte 17: expected a value at children[0], found \"null\"" },
        { "{\"size\":[1,\"2\"]}", "input: byte 14: expected a number at size[1], found \"2\"" },
        { "{\"size\":1e999}",
          "input: byte 13: expected a number that a double holds at size, found \"1e999\"" },
        { "{\"name\":\"\"}", "input: byte 10: expected a name at name, found nothing" },
        { "{} {}", "input: byte 4: expected JSON, found a parse error: trailing garbage" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *got = read_tree(cases[i].text);

        assert_string_equal(got, cases[i].want);
    }
}

TEST(test_every_cut_is_an_error)
{
    const char *whole = "{\"children\":[{\"name\":\"b\",\"size\":12}],\"x\":[true,null]}";

    for (gsize len = 0; len < strlen(whole); len++) {
        g_autofree char *cut = g_strndup(whole, len);
        g_autofree char *got = read_tree(cut);
        g_autofree char *want = g_strdup_printf(
            "input: byte %zu: expected JSON that goes on, found the end of the file", len);

        assert_string_equal(got, want);
    }
}

TEST(test_numbers_are_those_of_strtod)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int i = 0; i < 500; i++) {
        g_autofree char *number =
            g_strdup_printf("%.*f", i % 12, g_rand_double(random) * pow(10, i % 19));
        g_autofree char *text = g_strdup_printf("{\"size\":%s}", number);
        g_autofree char *got = read_tree(text);
        g_autofree char *want = g_strdup_printf("() %.17g", g_ascii_strtod(number, NULL));

        assert_string_equal(got, want);
    }
}

TEST(test_nesting_has_a_maximum)
{
    for (gsize depth = MP_MAX_JSON_NESTING - 1; depth <= MP_MAX_JSON_NESTING; depth++) {
        g_autofree char *open = g_strnfill(depth, '[');
        g_autofree char *close = g_strnfill(depth, ']');
        g_autofree char *text = g_strconcat("{\"x\":", open, close, "}", NULL);
        g_autofree char *got = read_tree(text);

        assert_string_equal(got, depth < MP_MAX_JSON_NESTING
                                     ? "() 0"
                                     : "input: byte 100005: expected JSON that is nested at most "
                                       "100,000 levels deep, found more");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tables_and_errors),
        cmocka_unit_test(test_every_cut_is_an_error),
        cmocka_unit_test(test_numbers_are_those_of_strtod),
        cmocka_unit_test(test_nesting_has_a_maximum),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
