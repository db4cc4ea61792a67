package demo;

/** Overloads, a lambda in a second thread, a deep stack, allocation, and two chunks. */
public class Work {
    static volatile long sink;
    static volatile Object kept;

    static void spin(int n) {
        long s = sink;
        for (int i = 0; i < n; i++) s = (s * 31 + i) % 1000003;
        sink = s;
    }

    static void spin(long n, String[] unused) {
        long s = sink;
        for (int i = 0; i < n; i++) s = (s * 17 + i) % 65521;
        sink = s;
    }

    static void deep(int depth) {
        if (depth > 0) deep(depth - 1);
        else for (int i = 0; i < 500; i++) spin(100_000);
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0 && args[0].equals("halt")) Runtime.getRuntime().halt(0);
        if (args.length > 0 && args[0].equals("fail")) System.exit(7);
        Thread worker = new Thread(() -> {
            for (int i = 0; i < 500; i++) spin(100_000, args);
        }, "wörker 😀");
        worker.start();
        for (int i = 0; i < 1000; i++) kept = new byte[100_000];
        if (args.length > 0) new jdk.jfr.Recording().start();
        deep(100);
        worker.join();
    }
}
