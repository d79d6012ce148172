// The other shapes of a wait for a class initialiser, all at once or one by one. See InitDeadlock.
//
// Run:   java -Xmx32m InitWaits [seconds=60] [shape...]
// Sick:  "subclass"  Base's initialiser needs Derived, which another thread has begun and which needs Base.
//        "monitor"   Guarded's initialiser needs a monitor whose owner needs Guarded.
//        "pool"      Streamed's initialiser waits for a pool's task, which needs Streamed.
// Twin:  "slow"      threads queue behind one initialiser that waits for something else.

import java.io.File;
import java.util.Arrays;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.Phaser;

public class InitWaits {
    static final Object LOCK = new Object();
    static final Phaser BASE_BEGUN = new Phaser(2);
    static final Phaser BOTH_INSIDE = new Phaser(2);
    static final Phaser TASK_BEGUN = new Phaser(2);
    static final Phaser SLOW_BEGUN = new Phaser(3);
    static volatile Thread derivedLoader;

    static class Base {
        static {
            BASE_BEGUN.arriveAndAwaitAdvance();
            // No state tells that a thread waits for a class, so see it stay in the frame that asks for one.
            for (int seen = 0; seen < 20; pause(10)) {
                seen = derivedLoader.getStackTrace()[0].getMethodName().equals("needDerived") ? seen + 1 : 0;
            }
            new Derived();
        }
    }

    static final class Derived extends Base {
    }

    static final class Guarded {
        static {
            BOTH_INSIDE.arriveAndAwaitAdvance();
            synchronized (LOCK) {
                LOCK.notifyAll();
            }
        }
    }

    static final class Streamed {
        static {
            ForkJoinTask<?> task = new ForkJoinPool(1).submit(InitWaits::needStreamed);
            TASK_BEGUN.arriveAndAwaitAdvance();
            task.join();
        }
    }

    static final class Slow {
        static {
            SLOW_BEGUN.arriveAndAwaitAdvance();
            pause(Long.MAX_VALUE);
        }
    }

    static void needDerived() {
        BASE_BEGUN.arriveAndAwaitAdvance();
        new Derived();
    }

    static void needGuarded() {
        synchronized (LOCK) {
            BOTH_INSIDE.arriveAndAwaitAdvance();
            new Guarded();
        }
    }

    static void needStreamed() {
        TASK_BEGUN.arriveAndAwaitAdvance();
        new Streamed();
    }

    static void needSlow() {
        SLOW_BEGUN.arriveAndAwaitAdvance();
        new Slow();
    }

    static void pause(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static Thread start(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    public static void main(String[] args) throws Exception {
        int seconds = args.length > 0 ? Integer.parseInt(args[0]) : 60;
        if (Arrays.asList(args).contains("subclass")) {
            derivedLoader = start("derived-loader", InitWaits::needDerived);
            start("base-loader", () -> new Base());
        }
        if (Arrays.asList(args).contains("monitor")) {
            start("guarded-loader", () -> new Guarded());
            start("lock-owner", InitWaits::needGuarded);
        }
        if (Arrays.asList(args).contains("pool")) {
            start("streamed-loader", () -> new Streamed());
        }
        if (Arrays.asList(args).contains("slow")) {
            start("slow-loader", () -> new Slow());
            start("slow-waiter-1", InitWaits::needSlow);
            start("slow-waiter-2", InitWaits::needSlow);
        }
        System.out.println("READY " + new File("/proc/self").getCanonicalFile().getName());
        pause(seconds * 1000L);
    }
}
