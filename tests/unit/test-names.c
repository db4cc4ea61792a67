/* Demangling, and telling duplicates apart. */
#include "unit/support.h"

#include "model/mp-demangle.h"
#include "symbols/mp-mercury-name.h"

TEST(mercury_labels_get_long_and_short_names)
{
    static const struct {
        const char *label, *long_name, *short_name;
    } cases[] = {
        { "mercury__queue__put_3_0", "<predicate `queue.put/3' mode 0>", "queue.put/3" },
        { "_entry_mercury__queue__put_3_0", "<predicate `queue.put/3' mode 0>", "queue.put/3" },
        { "__entry_mercury__a__b__put_3_1", "<predicate `a.b.put/3' mode 1>", "a.b.put/3" },
        { "mercury__fn__queue__size_1_2_i7", "<function `queue.size/1' mode 2 label 7>",
          "queue.size/1" },
        { "queue__put_3_p_0", "<predicate `queue.put/3' mode 0>", "queue.put/3" },
        { "mercury__list__sort_1_f_0", "<function `list.sort/1' mode 0>", "list.sort/1" },
        { "main_2_p_0", "<predicate `main/2' mode 0>", "main/2" },
        { "queue__put_3_p_0_4", "<predicate `queue.put/3' mode 0 label 4>", "queue.put/3" },
        { "mercury____Unify___queue__queue_1_0",
          "<unification predicate for type `queue.queue/1' mode 0>", "queue.queue/1 unify" },
        { "queue____Unify____queue_1_0", "<unification predicate for type `queue.queue/1' mode 0>",
          "queue.queue/1 unify" },
        { "mercury__list____Compare____list_1_0", "<compare/3 predicate for type `list.list/1'>",
          "list.list/1 compare" },
        { "mercury____Index___queue__queue_1_0", "<index/2 predicate for type `queue.queue/1'>",
          "queue.queue/1 index" },
        { "mercury__queue__put__ho5_3_0", "<predicate `queue.put/3' mode 0 (specialized [#5])>",
          "queue.put/3" },
        { "mercury__queue__put__ua10002_3_0",
          "<predicate `queue.put/3' mode 2 (minus unused args [#0])>", "queue.put/3" },
        { "queue__put__ho5__uab1_3_p_7_2",
          "<predicate `queue.put/3' mode 1 (specialized [#5]) (minus extra unused args [#7]) label "
          "2>",
          "queue.put/3" },
        { "mercury__queue__IntroducedFrom__pred__put__41__2_3_0",
          "<pred goal (#2) from `queue.put' line 41>", "queue.put:41 lambda" },
        { "queue__IntroducedFrom__func__put__41__2_3_p_0",
          "<func goal (#2) from `queue.put' line 41>", "queue.put:41 lambda" },
        { "mercury__queue__DeforestationIn__pred__put__41__2_3_0",
          "<deforestation procedure (#2) from `queue.put' line 41>", "queue.put:41 deforestation" },
        { "mercury__queue__AccFrom__pred__put__41__2_3_0",
          "<accumulator procedure from `queue.put' line 41>", "queue.put:41 accumulator" },
        { "mercury__queue__TypeSpecOf__pred_or_func__put__[T = int]_0_1_3_0",
          "<predicate `queue.put/3' mode 0 (type specialized [T = int])>", "queue.put/3" },
        { "mercury__f_105_110_116_95_95_43_3_0", "<predicate `int.+/3' mode 0>", "int.+/3" },
        { "mercury__int__f_less_or_equal_2_p_0", "<predicate `int.=</2' mode 0>", "int.=</2" },
        { "f_65_66__f__x_1_f_0", "<function `AB.f_x/1' mode 0>", "AB.f_x/1" },
        { "mercury__f__x_1_0", "<predicate `f_x/1' mode 0>", "f_x/1" },
        { "do_call_closure", "do_call_closure", "do_call_closure" },
        { "unknown__4096", "unknown__4096", "unknown__4096" },
        { "queue__put_3_0", "queue__put_3_0", "queue__put_3_0" },
        { "mercury___1_0", "mercury___1_0", "mercury___1_0" },
        { "a_99999999999999999999_p_0", "a_99999999999999999999_p_0",
          "a_99999999999999999999_p_0" },
    };
    g_autoptr(MpStrings) strings = mp_strings_new();
    g_autoptr(GString) name = g_string_new(NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        MpFunction function = { .symbol = mp_strings_copy(strings, mp_text(cases[i].label)) };

        mp_mercury_long_name(mp_text(cases[i].label), g_string_truncate(name, 0));
        assert_string_equal(name->str, cases[i].long_name);
        mp_plain_name(&function, MP_MANGLING_MERCURY, g_string_truncate(name, 0));
        assert_string_equal(name->str, cases[i].short_name);
    }
}

/* The names are c++filt's, but for Rust's hash. */
TEST(native_symbols_are_demangled)
{
    static const char *const cases[][2] = {
        { "_ZN3geo4areaEdd", "geo::area(double, double)" },
        { "__ZN3geo4areaEdd", "geo::area(double, double)" },
        { "_ZN3geo4areaEdd.isra.0", "geo::area(double, double) [clone .isra.0]" },
        { "_Znwm@plt", "operator new(unsigned long)@plt" },
        { "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
        { "_RNvCs1234_7mycrate3foo", "mycrate::foo" },
        { "_RNvCs12FG34_7mycrate8CFGState", "mycrate::CFGState" },
        { "_RINvC1a1bFG0_RL1_hRL0_hEuE", "a::b::<for<'a, 'b> fn(&'a u8, &'b u8)>" },
        { "_Z1fIJidEEvDpT_", "void f<int, double>(int, double)" },
        { "_D3foo3barFiZv", "foo.bar(int)" },
        { "_Znot", "_Znot" },
        { "_DYNAMIC", "_DYNAMIC" },
        { "main", "main" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) name = g_string_new(NULL);

        mp_demangle(mp_text(cases[i][0]), name);
        assert_string_equal(name->str, cases[i][1]);
    }
}

static void assert_stays_a_symbol(const char *symbol)
{
    g_autoptr(GString) name = g_string_new(NULL);

    mp_demangle(mp_text(symbol), name);
    assert_string_equal(name->str, symbol);
}

TEST(a_name_that_doubles_at_each_step_stays_a_symbol)
{
    g_autoptr(GString) plain = g_string_new("_Z1f1AIiiE");
    g_autoptr(GString) pack = g_string_new("_Z1fDp1BI1AIiiE");

    for (const char *step = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *step != '\0'; step++) {
        g_string_append_printf(plain, "S_IS%c_S%c_E", *step, *step);
        if (*step != '0')
            g_string_append_printf(pack, "S0_IS%c_S%c_E", *step, *step);
    }
    assert_stays_a_symbol(plain->str);
    assert_stays_a_symbol(g_string_append_c(pack, 'E')->str);
    assert_stays_a_symbol(g_string_prepend(pack, "_GLOBAL__I_")->str);
}

static char *repeated(const char *start, const char *part, guint count, const char *end)
{
    GString *text = g_string_new(start);

    while (count-- > 0)
        g_string_append(text, part);
    return g_string_free(g_string_append(text, end), FALSE);
}

TEST(long_symbols_are_demangled_unless_the_stack_would_overflow)
{
    g_autofree char *symbol = repeated("_Z1f", "9ContainerIiE", 900, "v");
    g_autofree char *want = repeated("f(", "Container<int>, ", 900, "void)");
    g_autofree char *deep = repeated("_Z1f", "P", 16000, "i");
    g_autofree char *nested = repeated("_Z1f", "1AI", 5000, "i");
    g_autofree char *copies = repeated("_Z1fIiEv", "1AIiERT_", 2000, "");
    g_autoptr(GString) name = g_string_new(NULL);

    mp_demangle(mp_text(symbol), name);
    assert_string_equal(name->str, want);
    assert_stays_a_symbol(deep);
    assert_stays_a_symbol(nested);
    assert_stays_a_symbol(copies);
}

/* Each tuple refers back three times to the type before it, so there are 3^8 copies of a name. */
TEST(a_d_name_that_triples_at_each_step_stays_a_symbol)
{
    g_autoptr(GString) symbol = g_string_new("_D1aFS15xxxxxxxxxxxxxxx");

    for (gsize step = 0, last = strlen("_D1aF"); step < 8; step++) {
        gsize start = symbol->len;

        g_string_append(symbol, "B3");
        for (int i = 0; i < 3; i++)
            g_string_append_printf(symbol, "Q%c", (char)('a' + symbol->len - last));
        last = start;
    }
    assert_stays_a_symbol(g_string_append(symbol, "Zv")->str);
}

TEST(a_rust_symbol_with_countless_lifetimes_stays_one)
{
    assert_stays_a_symbol("_RNvC1a1bINvC1c1dFGzzzzzzzzzz_EuE");
    assert_stays_a_symbol("_RNvMINvC1c1dDGzzzzzzzzzz_EL_Eu1x");
}

static void assert_names(const char *mangling, const char *functions, const char *want)
{
    g_autofree char *text =
        g_strdup_printf("mprofc-profile 1\nmangling\t%s\nmetric\tn\tcount\texact\tnone\n%send\n",
                        mangling, functions);
    g_autoptr(MpProfile) profile = must_read(text);
    g_autoptr(MpNames) names = mp_names_new(profile, NULL, TRUE);
    g_autoptr(GString) got = g_string_new(NULL);

    for (MpFunctionId id = 0; id < profile->n_functions; id++)
        g_string_append_printf(got, "%s;", mp_names_get(names, id));
    assert_string_equal(got->str, want);
}

TEST(only_what_tells_duplicates_apart_is_added)
{
    assert_names(
        "mercury",
        "function\t1\tq__put_3_p_0\nfunction\t2\tq__put_3_p_1\nfunction\t3\tq__put__ho2_3_p_1\n"
        "function\t4\tq__get__ho2_3_p_1\nfunction\t5\tq__n_1_p_0\nfunction\t6\tq__n_1_f_0\n",
        "q.put/3 mode 0;q.put/3 mode 1;q.put/3 mode 1 (specialized [#2]);q.get/3;q.n/1 pred;q.n/1 "
        "func;");
    assert_names("native",
                 "function\t1\tinit\t\t/src/a/x.c\nfunction\t2\tinit\t\t/src/b/"
                 "x.c\nfunction\t3\tmain\t\t/src/m.c\n"
                 "function\t4\tf\t\t\t/lib/a.so\nfunction\t5\tf\t\t\t/lib/b.so\n"
                 "function\t6\t_ZN1AC1Ev\nfunction\t7\t_ZN1AC2Ev\nfunction\t8\t=\tmonadic\n",
                 "init (a/x.c);init (b/x.c);main;f (a.so);f (b.so);A::A() [_ZN1AC1Ev];A::A() "
                 "[_ZN1AC2Ev];= (monadic);");
}

/* @cases holds pairs of a symbol and its short name. Asking in any order gives the same names. */
static void assert_short_names(const char *const (*cases)[2], guint count)
{
    g_autoptr(MpProfile) profile = mp_profile_new();

    for (guint i = 0; i < count; i++)
        mp_profile_intern(profile, &(MpFunctionKey){ .symbol = mp_text(cases[i][0]) });
    for (guint first = 0; first < count; first++) {
        g_autoptr(MpNames) names = mp_names_new(profile, NULL, TRUE);

        for (guint i = first; i < first + count; i++)
            assert_string_equal(mp_names_short(names, i % count), cases[i % count][1]);
    }
}

TEST(short_names_keep_the_class_and_the_function)
{
    static const char *const cases[][2] = {
        { "json::detail::lexer<json::basic<std::map, int>, char const*>::scan()",
          "lexer<…>::scan" },
        { "_Z1fIJidEEvDpT_", "f<…>" },
        { "std::vector<int> const& std::max<std::vector<int> >(int) [clone .isra.0]",
          "std::max<…>" },
        { "decltype (({parm#1}<(1))&&((2)>(3))) a::b::pick<int>(int)", "b::pick<…>" },
        { "(anonymous namespace)::name[abi:cxx11](int)", "name" },
        { "a::B::operator<(a::B const&) const", "B::operator<" },
        { "bool a::operator< <int>(a::C<int>, int)", "a::operator< <…>" },
        { "a::B::operator->() &&", "B::operator->" },
        { "a::B::operator std::vector<int>() const", "B::operator vector<…>" },
        { "_Znwm@plt", "operator new@plt" },
        { "non-virtual thunk to a::b::C::run(int)", "non-virtual thunk to C::run" },
        { "a::B::sum(int) const::{lambda(a::X<int>)#2}::operator()(a::X<int>) const",
          "B::sum::{lambda#2}" },
        { "<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop", "<Vec<…> as Drop>::drop" },
        { "core::slice::<impl [T]>::sort::{{closure}}::h0123456789abcdef",
          "<impl [T]>::sort::{{closure}}" },
        { "core::ptr::drop_in_place::<fn(u8) -> u8>", "ptr::drop_in_place::<…>" },
        { "java/util/HashMap.get_[j]", "HashMap.get_[j]" },
        { "Lio/netty/Channel;::read", "Channel;::read" },
        { "int java.lang.String.indexOf(java.lang.String, int)", "String.indexOf" },
        { "net/http.HandlerFunc.ServeHTTP", "net/http.HandlerFunc.ServeHTTP" },
        { "net/http.(*Server).Serve", "net/http.(*Server).Serve" },
        { "reflect.Value.Call", "reflect.Value.Call" },
        { "<module> (app/main.py:3)", "<module> (app/main.py:3)" },
        { "(below main)", "(below main)" },
        { "Part.make(2)", "Part.make(2)" },
        { "a::b::plain(std::vector<int>, char) const", "b::plain" },
        { "a::b::hashed::h0123456789abcdef", "b::hashed" },
        { "a::b::cut<short", "a::b::cut<short" },
    };

    assert_short_names(cases, G_N_ELEMENTS(cases));
}

TEST(short_names_show_the_first_difference)
{
    static const char *const cases[][2] = {
        { "std::map<int, a::Key, std::less<int> >::find(int)", "map<…, Key, …>::find" },
        { "std::map<int, std::pair<int, char>, std::less<int> >::find(int)",
          "map<…, pair<…, char>, …>::find" },
        { "std::map<int, std::pair<int, long>, std::less<int> >::find(int)",
          "map<…, pair<…, long>, …>::find" },
        { "_ZN3geo5Shape4areaEd", "Shape::area(double)" },
        { "_ZNK3geo5Shape4areaEd", "Shape::area(double) const" },
        { "_ZN3geo5Shape4areaEd.cold", "Shape::area(double) [clone .cold]" },
        { "x::one::Parser::next()", "one::Parser::next" },
        { "x::two::Parser::next()", "two::Parser::next" },
        { "Parser::next()", "Parser::next" },
        { "_ZN5ShapeC1Ev", "Shape::Shape #1" },
        { "_ZN5ShapeC2Ev", "Shape::Shape #2" },
        { "a.b.List.add(java.lang.Object)", "List.add(Object)" },
        { "a.b.List.add(int, java.lang.Object)", "List.add(int, Object)" },
    };

    assert_short_names(cases, G_N_ELEMENTS(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mercury_labels_get_long_and_short_names),
        cmocka_unit_test(native_symbols_are_demangled),
        cmocka_unit_test(a_name_that_doubles_at_each_step_stays_a_symbol),
        cmocka_unit_test(long_symbols_are_demangled_unless_the_stack_would_overflow),
        cmocka_unit_test(a_d_name_that_triples_at_each_step_stays_a_symbol),
        cmocka_unit_test(a_rust_symbol_with_countless_lifetimes_stays_one),
        cmocka_unit_test(short_names_keep_the_class_and_the_function),
        cmocka_unit_test(short_names_show_the_first_difference),
        cmocka_unit_test(only_what_tells_duplicates_apart_is_added),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
