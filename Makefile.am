# One Makefile for the whole tree. Each fragment lists one feature's sources, tests and pages.

ACLOCAL_AMFLAGS = -I build-aux/autotools

GLIB_RANGE = -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_72
AM_CPPFLAGS = -include config.h -I$(srcdir)/src -I$(srcdir)/tests $(GLIB_RANGE) \
	$(DEPS_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=c11 $(WARN_CFLAGS)
ARFLAGS = cr

bin_PROGRAMS = mprofc
mprofc_SOURCES = src/cli/mp-main.c
mprofc_LDADD = libcli.a libcore.a $(DEPS_LIBS) $(CURSES_LIBS)

# The subcommands, and everything below them. Neither is installed.
noinst_LIBRARIES = libcli.a libcore.a
libcli_a_SOURCES =
libcore_a_SOURCES =

# Test and benchmark programs link with this unless they say otherwise.
LDADD = libcore.a $(DEPS_LIBS) $(CMOCKA_LIBS)

unit_tests =
cli_tests =
test_helpers =
bench_programs =
bench_scripts =
dist_man_MANS =
nobase_dist_doc_DATA = README.md
dist_pkgdata_DATA =
BUILT_SOURCES =
EXTRA_PROGRAMS = $(bench_programs)
CLEANFILES = $(EXTRA_PROGRAMS)
EXTRA_DIST = NEWS build-aux/demo build-aux/dev tests/cli/lib.sh tests/bench/lib.sh tests/bench/run \
	$(cli_tests) $(bench_scripts)

include build-aux/make/core.am
include build-aux/make/input.am
include build-aux/make/analysis.am
include build-aux/make/view.am
include build-aux/make/gmon.am
include build-aux/make/callgrind.am
include build-aux/make/stacks.am
include build-aux/make/perf-data.am
include build-aux/make/logs.am
include build-aux/make/runtimes.am
include build-aux/make/compare.am
include build-aux/make/record.am
include build-aux/make/pictures.am
include build-aux/make/formats.am
include build-aux/make/browse.am
include build-aux/make/run.am
include build-aux/make/history.am
include build-aux/make/fuzz.am

if HAVE_CMOCKA
check_PROGRAMS = $(unit_tests) $(test_helpers)
TESTS = $(unit_tests) $(cli_tests)
else
check-local:
	@echo 'The tests need cmocka. Install it and run configure again.' >&2; exit 1
endif

TEST_EXTENSIONS = .sh
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(srcdir)/build-aux/autotools/tap-driver.sh
SH_LOG_DRIVER = $(LOG_DRIVER)
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export CMOCKA_MESSAGE_OUTPUT=TAP BUILD_DIR='$(abs_builddir)' \
	SOURCE_DIR='$(abs_srcdir)' CC='$(CC)';

# Read the difference with git before you commit it.
renew-goldens:
	RENEW_GOLDENS=1 $(MAKE) $(AM_MAKEFLAGS) check

# BENCH='mercury gmon' runs just those. BASELINE=/path/to/mprofc compares with another build.
bench: all $(bench_programs)
	BUILD_DIR='$(abs_builddir)' CC='$(CC)' BASELINE='$(BASELINE)' \
		bash $(srcdir)/tests/bench/run $(BENCH)

.PHONY: renew-goldens bench
