// No fault in the JVM: the application's own code burns one core in Spinner.spin, while thread "sleeper" does nothing.
// The busy thread's name would act on a terminal or a web page that took it for more than text.
//
// Run:   java -Xmx32m Spinner [seconds=60]

import java.io.File;
import java.util.concurrent.CountDownLatch;

public class Spinner {
    static volatile long sink;

    static void spin(CountDownLatch warm) {
        for (long i = 0; ; i++) {
            sink += i;
            if (i == 5_000_000) {
                warm.countDown();
            }
        }
    }

    static void start(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
    }

    static void sleep(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        CountDownLatch warm = new CountDownLatch(1);
        start("sleeper", () -> sleep(Long.MAX_VALUE));
        start("spinner</script>\033[2J", () -> spin(warm));
        warm.await();
        System.out.println("READY " + new File("/proc/self").getCanonicalFile().getName());
        sleep((args.length > 0 ? Integer.parseInt(args[0]) : 60) * 1000L);
    }
}
