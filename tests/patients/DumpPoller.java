// Fault: a monitor stops the world over and over by dumping every stack through JMX.
//
// Run:   java -Xmx128m DumpPoller [seconds=60] [pause between dumps in ms=20]
// Sick:  every JDK from 8 to 25.
// Twin:  "60 0" (the same threads, and no dumps).
// Cure:  ask less often, or for fewer frames.

import java.io.File;
import java.lang.management.ManagementFactory;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

public class DumpPoller {
    static final int THREADS = 100;
    static final int DEPTH = 1000;
    static final CountDownLatch DEEP = new CountDownLatch(THREADS);

    static void descend(int depth) {
        if (depth > 0) {
            descend(depth - 1);
            return;
        }
        DEEP.countDown();
        while (true) {
            LockSupport.park();
        }
    }

    static void poll(int pause) {
        while (true) {
            ManagementFactory.getThreadMXBean().dumpAllThreads(true, false);
            LockSupport.parkNanos(pause * 1_000_000L);
        }
    }

    static void start(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) throws Exception {
        int seconds = args.length > 0 ? Integer.parseInt(args[0]) : 60;
        int pause = args.length > 1 ? Integer.parseInt(args[1]) : 20;
        for (int i = 0; i < THREADS; i++) {
            start("worker-" + i, () -> descend(DEPTH));
        }
        DEEP.await();
        if (pause > 0) {
            start("metrics-poller", () -> poll(pause));
        }
        System.out.println("READY " + new File("/proc/self").getCanonicalFile().getName());
        Thread.sleep(seconds * 1000L);
    }
}
