// Thread "spinner" uses all the CPU that it gets, until a file named "rest" appears in the working
// folder. It is sick under a CPU quota of less than one core.
//
// Run:   java -Xmx32m QuotaHog [seconds=60]
// Twin:  the same JVM once it rests: it was throttled, but long ago.
// Cure:  a larger quota.

import java.io.File;

public class QuotaHog {
    static volatile long turns;

    public static void main(String[] args) throws Exception {
        int seconds = args.length > 0 ? Integer.parseInt(args[0]) : 60;
        Thread spinner = new Thread(() -> {
            while (++turns % 100_000 != 0 || !new File("rest").exists()) {
            }
            System.out.println("RESTING");
        }, "spinner");
        spinner.setDaemon(true);
        spinner.start();
        System.out.println("READY " + new File("/proc/self").getCanonicalFile().getName());
        Thread.sleep(seconds * 1000L);
    }
}
