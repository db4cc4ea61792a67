/*
 * A calculator that records its own profile:
 *
 *     cc example.c $(pkg-config --cflags --libs mprofc-record) -o example
 *     ./example && mprofc
 *
 * The parser's functions call one another in a cycle. The two built-in functions share is_prime:
 * prime() calls it often with small numbers, and next() seldom with large ones. A profiler that
 * shares out cost by the number of calls blames prime(). The recording shows that it is next().
 */
#include <mprofc/record.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_prime(long long number)
{
    MPROFC_SCOPE_FULL("is_prime", "arithmetic", NULL);
    long long divisor = 2;

    while (divisor * divisor <= number && number % divisor != 0)
        divisor++;
    mprofc_count("divisions", (uint64_t)divisor - 2);
    return number >= 2 && divisor * divisor > number;
}

/* prime(5) is the fifth prime. */
static long long nth_prime(long long count)
{
    MPROFC_SCOPE_FULL("nth_prime", "arithmetic", NULL);
    long long number = 1;

    while (count > 0)
        count -= is_prime(++number);
    return number;
}

/* next(100) is the first prime above 100. */
static long long next_prime(long long number)
{
    MPROFC_SCOPE_FULL("next_prime", "arithmetic", NULL);

    while (!is_prime(++number))
        continue;
    return number;
}

/* Moves past @word if the text goes on with it. */
static bool take(const char **text, const char *word)
{
    *text += strspn(*text, " ");
    if (strncmp(*text, word, strlen(word)) != 0)
        return false;
    *text += strlen(word);
    return true;
}

/* NOLINTBEGIN(misc-no-recursion): the formulas are this file's own, and shallow. */
static long long parse_sum(const char **text);

static long long parse_factor(const char **text)
{
    MPROFC_SCOPE_FULL("parse_factor", "parser", NULL);
    long long value;
    char *end;

    if (take(text, "prime"))
        return nth_prime(parse_factor(text));
    if (take(text, "next"))
        return next_prime(parse_factor(text));
    if (take(text, "(")) {
        value = parse_sum(text);
        take(text, ")");
        return value;
    }
    value = strtoll(*text, &end, 10);
    *text = end;
    return value;
}

static long long parse_product(const char **text)
{
    MPROFC_SCOPE_FULL("parse_product", "parser", NULL);
    long long value = parse_factor(text);

    while (take(text, "*"))
        value *= parse_factor(text);
    return value;
}

static long long parse_sum(const char **text)
{
    MPROFC_SCOPE_FULL("parse_sum", "parser", NULL);
    long long value = parse_product(text);

    while (take(text, "+"))
        value += parse_product(text);
    return value;
}
/* NOLINTEND(misc-no-recursion) */

static long long evaluate(const char *formula)
{
    MPROFC_SCOPE("evaluate");

    mprofc_work(strlen(formula), "bytes");
    return parse_sum(&formula);
}

/* The argument is the number of formulas. */
int main(int argc, char **argv)
{
    MPROFC_SCOPE("main");
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 200;
    long long total = 0;

    for (int i = 1; i <= count; i++) {
        char formula[100];

        (void)snprintf(formula, sizeof formula,
                       "2 * (prime(%d) + 3 * (%d + 1)) + next(%d * (1000 * 1000 * 500))", i, i, i);
        total += evaluate(formula);
    }
    printf("The %ld formulas add up to %lld.\n", count, total);
    return 0;
}
