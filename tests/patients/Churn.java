// No fault: a JVM that never holds still. Threads start and end, loaders come and go, strings are interned and
// dropped, and fresh code is compiled and flushed. It exits with 0 after checking its own arithmetic.
//
// Run:   java -Xmx64m -XX:ReservedCodeCacheSize=32m Churn [seconds=60]

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.util.function.LongUnaryOperator;

public class Churn {
    static final int CALLS = 20_000;

    public static final class Work implements LongUnaryOperator {
        @Override
        public synchronized long applyAsLong(long value) {
            return value * 31 + 7;
        }
    }

    static final class OneUseLoader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static long run(LongUnaryOperator work) {
        long value = 1;
        for (int i = 0; i < CALLS; i++) {
            value = work.applyAsLong(value);
        }
        return value;
    }

    static byte[] bytesOfWork() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (InputStream in = Churn.class.getResourceAsStream("Churn$Work.class")) {
            for (int b = in.read(); b >= 0; b = in.read()) {
                bytes.write(b);
            }
        }
        return bytes.toByteArray();
    }

    public static void main(String[] args) throws Exception {
        int seconds = args.length > 0 ? Integer.parseInt(args[0]) : 60;
        byte[] bytes = bytesOfWork();
        long expected = run(new Work());
        System.out.println("READY " + new File("/proc/self").getCanonicalFile().getName());

        long end = System.nanoTime() + seconds * 1_000_000_000L;
        for (int round = 1; System.nanoTime() < end && !new File("stop").exists(); round++) {
            LongUnaryOperator work = (LongUnaryOperator) new OneUseLoader().define(bytes).getConstructor().newInstance();
            long[] result = new long[1];
            Thread thread = new Thread(() -> result[0] = run(work), ("worker-" + round).intern());
            thread.start();
            thread.join();
            if (result[0] != expected) {
                throw new AssertionError("round " + round + " computed " + result[0]);
            }
            Thread.sleep(2);
            if (round % 100 == 0) {
                System.gc();
            }
        }
        System.out.println("DONE");
    }
}
