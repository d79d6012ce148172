// Fault: no virtual thread can run. Eight of them call a slow backend, each inside its own monitor or
// class initialiser, and so keep their carriers. A ninth serves requests, when it gets a carrier.
//
// Run:   java -Xmx32m -Djdk.virtualThreadScheduler.parallelism=2 PinnedCarriers [seconds=60] [mode=monitor]
// Sick:  "monitor" on JDK 21 to 23; "initialiser" from JDK 21.
// Twin:  "lock" (a ReentrantLock), "busy" (the carriers compute), and "monitor" from JDK 24.
// Cure:  the first twin; or more carriers.

import java.io.File;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

public class PinnedCarriers {
    static final AtomicLong REQUESTS = new AtomicLong();
    static volatile long turns;

    static final class Settings {
        static {
            callBackend(3_600_000);
        }
    }

    static void callBackend(long millis) {
        LockSupport.parkNanos(millis * 1_000_000);
    }

    synchronized void fetch() {
        callBackend(700);
    }

    static void work(String mode) {
        switch (mode) {
            case "monitor" -> new PinnedCarriers().fetch();
            case "initialiser" -> new Settings();
            case "busy" -> turns++;
            default -> {
                ReentrantLock lock = new ReentrantLock();
                lock.lock();
                callBackend(700);
                lock.unlock();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        int seconds = args.length > 0 ? Integer.parseInt(args[0]) : 60;
        String mode = args.length > 1 ? args[1] : "monitor";
        for (int i = 0; i < 8; i++) {
            Thread.ofVirtual().name("client-" + i).start(() -> {
                while (true) {
                    work(mode);
                }
            });
        }
        Thread.ofVirtual().name("requests").start(() -> {
            while (true) {
                LockSupport.parkNanos(10_000_000);
                REQUESTS.incrementAndGet();
            }
        });
        System.out.println("READY " + new File("/proc/self").getCanonicalFile().getName());
        for (int i = 0; i < seconds; i++) {
            Thread.sleep(1000);
            System.out.println("requests_per_s=" + REQUESTS.getAndSet(0));
        }
    }
}
