"""Terminates a child whose main thread is blocked, and which the signal does not wake."""
import multiprocessing
import signal
import threading


def work():
    pass


def child(ready):
    work()
    never = threading.Event()
    threading.Thread(target=never.wait).start()  # this thread gets the signal
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    threading.Timer(0.05, ready.set).start()
    never.wait()


if __name__ == "__main__":
    context = multiprocessing.get_context("fork")
    ready = context.Event()
    process = context.Process(target=child, args=(ready,))
    process.start()
    ready.wait()
    process.terminate()
    process.join()
