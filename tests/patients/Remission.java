// Fault: a deadlock of two java.util.concurrent locks, which ends when a file named "cure" appears in the working
// folder. It is for tests of a finding's end.
//
// Run:   java Remission [seconds=60]

import java.io.File;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

public class Remission {
    static final CountDownLatch BOTH_HOLD_ONE = new CountDownLatch(2);

    static Thread lockBoth(String name, ReentrantLock first, ReentrantLock second) {
        Thread thread = new Thread(() -> {
            first.lock();
            try {
                BOTH_HOLD_ONE.countDown();
                BOTH_HOLD_ONE.await();
                second.lockInterruptibly();
            } catch (InterruptedException cured) {
                first.unlock();
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    public static void main(String[] args) throws Exception {
        long end = System.nanoTime() + (args.length > 0 ? Long.parseLong(args[0]) : 60) * 1_000_000_000L;
        ReentrantLock orders = new ReentrantLock();
        ReentrantLock stock = new ReentrantLock();
        Thread seller = lockBoth("seller", orders, stock);
        lockBoth("buyer", stock, orders);
        while (!orders.hasQueuedThreads() || !stock.hasQueuedThreads()) Thread.sleep(5);
        System.out.println("READY " + new File("/proc/self").getCanonicalFile().getName());

        while (System.nanoTime() < end) {
            if (new File("cure").exists()) seller.interrupt();
            Thread.sleep(50);
        }
    }
}
