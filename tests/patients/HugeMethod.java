// Fault: a hot method stays in the interpreter. HugeMethod.score has more than the 8,000 bytes of
// bytecode that HotSpot compiles, because javac makes two copies of each nested finally block.
//
// Run:   java -Xmx32m HugeMethod [seconds=60] [hot|cold]
// Sick:  every JDK, default flags.
// Twin:  "60 cold" (the large method runs once, and a small one is hot).
// Cure:  -XX:-DontCompileHugeMethods

import java.io.File;

public class HugeMethod {
    static volatile int sink;

    static int score(int x) {
        for (int i = 0; i < 2000; i++) {
            x = x * 29 + (x >>> 2);
        }
        try { x = x * 31 + (x >>> 3); } finally {
        try { x = x * 33 + (x >>> 4); } finally {
        try { x = x * 35 + (x >>> 5); } finally {
        try { x = x * 37 + (x >>> 6); } finally {
        try { x = x * 39 + (x >>> 7); } finally {
        try { x = x * 41 + (x >>> 8); } finally {
        try { x = x * 43 + (x >>> 9); } finally {
        try { x = x * 45 + (x >>> 10); } finally {
        try { x = x * 47 + (x >>> 11); } finally {
        x++;
        }}}}}}}}}
        return x;
    }

    static int estimate(int x) {
        for (int i = 0; i < 2000; i++) {
            x = x * 29 + (x >>> 2);
        }
        return x;
    }

    public static void main(String[] args) throws Exception {
        int seconds = args.length > 0 ? Integer.parseInt(args[0]) : 60;
        boolean hot = !(args.length > 1 && args[1].equals("cold"));
        sink = score(1);
        System.out.println("READY " + new File("/proc/self").getCanonicalFile().getName());
        for (int i = 0; i < seconds * 4; i++) {
            long start = System.nanoTime();
            long calls = 0;
            for (; System.nanoTime() - start < 250_000_000; calls++) {
                sink = hot ? score(sink) : estimate(sink);
            }
            System.out.println("calls=" + calls);
        }
    }
}
