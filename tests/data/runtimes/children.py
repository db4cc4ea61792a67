"""Calls work() 20 times, in every kind of thread and child."""
import multiprocessing
import os
import subprocess
import sys
import threading


def work(n=1000):
    return sum(range(n))


class Worker(threading.Thread):
    def run(self):
        work()


if __name__ == "__main__":
    for method in "fork", "spawn":
        with multiprocessing.get_context(method).Pool(2) as pool:
            pool.map(work, [1000] * 7)
    threads = [Worker(), Worker(), threading.Thread(target=work)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    subprocess.run(
        [sys.executable, "-B", "-c", "import children; children.work()"],
        cwd=os.path.dirname(__file__),
        preexec_fn=os.setsid,
        check=True,
    )
    if os.fork() == 0:
        work()
        os.execvp("true", ["true"])
    os.wait()
    work()
