/*
 * The profilers that are part of Node, Python and Java. Each is turned on through the environment,
 * which also reaches child processes and programs behind a wrapper script.
 */
#include "run/mp-profiler.h"

/* NODE_OPTIONS does not allow --cpu-prof before Node 22. Worker threads load this too. */
static const char NODE_SCRIPT[] =
    "const session = new (require('inspector').Session)();\n"
    "const thread = require('worker_threads').threadId;\n"
    "const path = `${process.env.MPROFC_FOLDER}/${process.pid}-${thread}.cpuprofile`;\n"
    "const fs = require('fs');\n"
    "fs.writeFileSync(path, '');\n"
    "session.connect();\n"
    "session.post('Profiler.enable');\n"
    "session.post('Profiler.start');\n"
    "process.on('exit', () => session.post('Profiler.stop', (error, result) =>\n"
    "    fs.writeFileSync(path, JSON.stringify(result.profile))));\n";

/*
 * `python -m cProfile` sees neither threads nor children, and hides the exit status. From 3.12 on,
 * one profiler sees all threads. The children of multiprocessing end by os._exit.
 */
static const char PYTHON_SCRIPT[] =
    "import atexit, cProfile, importlib.machinery, marshal, os, sys, threading\n"
    "sys.path.remove(os.path.dirname(__file__))\n"
    "folder, real_exit, profiles = os.environ['MPROFC_FOLDER'], os._exit, []\n"
    "original = importlib.machinery.PathFinder.find_spec('sitecustomize')\n"
    "if original:\n"
    "    original.loader.exec_module(type(sys)('sitecustomize'))\n"
    "def start(*unused):\n"
    "    profiles.append(cProfile.Profile())\n"
    "    profiles[-1].enable()\n"
    "def restart():\n"
    "    while profiles:\n"
    "        profiles.pop().disable()\n"
    "    start()\n"
    "def save():\n"
    "    while profiles:\n"
    "        profile = profiles.pop(0)\n"
    "        profile.create_stats()\n"
    "        if profile.stats:\n"
    "            with open(f'{folder}/{os.getpid()}-{len(profiles)}.pstats', 'wb') as file:\n"
    "                marshal.dump(profile.stats, file)\n"
    "def _exit(status):\n"
    "    save()\n"
    "    real_exit(status)\n"
    "os._exit = _exit\n"
    "atexit.register(save)\n"
    "os.register_at_fork(after_in_child=restart)\n"
    "if sys.version_info < (3, 12):\n"
    "    threading.setprofile(start)\n"
    "start()\n";

/* Only what the reader uses: the samples, and the setting that gives their period. */
static const char JAVA_SETTINGS[] =
    "<?xml version='1.0' encoding='UTF-8'?>\n"
    "<configuration version='2.0'>\n"
    "  <event name='jdk.ExecutionSample'>\n"
    "    <setting name='enabled'>true</setting><setting name='period'>2 ms</setting>\n"
    "  </event>\n"
    "  <event name='jdk.ActiveSetting'><setting name='enabled'>true</setting></event>\n"
    "</configuration>\n";

/* Returns: (transfer full): the path of the file @name, which is made if it is not there. */
static char *provide(const MpLaunch *launch, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(launch->setup->folder, name, NULL);

    return g_file_test(path, G_FILE_TEST_EXISTS) || g_file_set_contents(path, text, -1, error)
               ? g_steal_pointer(&path)
               : NULL;
}

static gboolean prepare_node(MpLaunch *launch, GError **error)
{
    g_autofree char *script = provide(launch, "mprofc.cjs", NODE_SCRIPT, error);

    if (script == NULL)
        return FALSE;
    mp_launch_set(launch, "MPROFC_FOLDER", NULL, "%s", launch->setup->output);
    mp_launch_set(launch, "NODE_OPTIONS", " ", "--require \"%s\"", script);
    return TRUE;
}

const MpProfiler mp_node_profiler = {
    .name = "node",
    .chosen_by = MP_TRAIT_NODE,
    .advice = "the command must start Node, and keep NODE_OPTIONS",
    .prepare = prepare_node,
};

static gboolean prepare_python(MpLaunch *launch, GError **error)
{
    g_autofree char *script = provide(launch, "sitecustomize.py", PYTHON_SCRIPT, error);

    mp_launch_set(launch, "MPROFC_FOLDER", NULL, "%s", launch->setup->output);
    mp_launch_set(launch, "PYTHONPATH", ":", "%s", launch->setup->folder);
    return script != NULL;
}

const MpProfiler mp_python_profiler = {
    .name = "python",
    .chosen_by = MP_TRAIT_PYTHON,
    .advice = "the command must start Python 3 without -E, -I or -S, and keep PYTHONPATH",
    .prepare = prepare_python,
};

/* Given a folder as its file, each JVM chooses a name of its own there. */
static gboolean prepare_java(MpLaunch *launch, GError **error)
{
    g_autofree char *settings = provide(launch, "mprofc.jfc", JAVA_SETTINGS, error);

    if (settings == NULL)
        return FALSE;
    mp_launch_set(launch, "JAVA_TOOL_OPTIONS", " ",
                  "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints "
                  "\"-XX:FlightRecorderOptions=stackdepth=2048,repository=%s\" "
                  "\"-XX:StartFlightRecording=settings=%s,filename=%s,dumponexit=true\"",
                  launch->setup->folder, settings, launch->setup->output);
    return TRUE;
}

const MpProfiler mp_java_profiler = {
    .name = "java",
    .chosen_by = MP_TRAIT_JAVA,
    .advice = "the command must start Java 11 or later, and keep JAVA_TOOL_OPTIONS",
    .prepare = prepare_java,
};
