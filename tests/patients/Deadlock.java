import java.io.File;
import java.lang.management.ManagementFactory;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Two threads take two locks in opposite orders, and a third queues up behind them.
 *
 *   java -Xmx32m -cp out Deadlock SECONDS [monitors|locks|mixed|ordered]...
 *
 * Each word starts three threads: WORD-left, WORD-right and WORD-late. "monitors" uses synchronized, "locks" uses
 * ReentrantLock, and "mixed" one of each. "ordered" is the healthy twin and the cure: both take the locks in one
 * order, so that one holds them, for a long time, and the others only wait.
 */
public class Deadlock {
    interface Guard {
        void hold(Runnable body);
    }

    static final class Account implements Guard {
        @Override
        public synchronized void hold(Runnable body) {
            body.run();
        }
    }

    static final class Ledger implements Guard {
        private final Lock lock = new ReentrantLock();

        @Override
        public void hold(Runnable body) {
            lock.lock();
            try {
                body.run();
            } finally {
                lock.unlock();
            }
        }
    }

    static void work() {
        while (true) LockSupport.park();
    }

    static Thread transfer(String name, Guard first, Guard second, CountDownLatch firstHeld) {
        Thread thread = new Thread(() -> first.hold(() -> {
            firstHeld.countDown();
            while (firstHeld.getCount() > 0) Thread.yield();
            second.hold(Deadlock::work);
        }), name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void awaitRest(Thread thread) throws InterruptedException {
        while (thread.getState() == Thread.State.RUNNABLE) Thread.sleep(5);
    }

    static void start(String kind) throws InterruptedException {
        boolean ordered = kind.equals("ordered");
        Guard a = kind.equals("locks") ? new Ledger() : new Account();
        Guard b = kind.equals("monitors") ? new Account() : new Ledger();
        CountDownLatch firstHeld = new CountDownLatch(ordered ? 1 : 2);
        Thread left = transfer(kind + "-left", a, b, firstHeld);
        Thread right = transfer(kind + "-right", ordered ? a : b, ordered ? b : a, firstHeld);
        firstHeld.await();
        awaitRest(left);
        awaitRest(right);
        awaitRest(transfer(kind + "-late", a, b, firstHeld));
    }

    public static void main(String[] args) throws Exception {
        int cycles = 0;
        for (int i = 1; i < args.length; i++) {
            start(args[i]);
            if (!args[i].equals("ordered")) cycles++;
        }
        while (cycles > 0) {
            long[] stuck = ManagementFactory.getThreadMXBean().findDeadlockedThreads();
            if (stuck != null && stuck.length >= 2 * cycles) break;
            Thread.sleep(10);
        }
        System.out.println("READY " + new File("/proc/self").getCanonicalFile().getName());
        Thread.sleep(Long.parseLong(args[0]) * 1000);
    }
}
