// Fault: no collection can start. Thread "archiver" hands zlib a large array, which stays in place for
// the seconds that it takes to compress. The main thread allocates, and prints its longest wait.
//
// Run:   java -Xmx64m -XX:+UseSerialGC GcLockerStall [seconds=60] [KB at a time=4096]
// Sick:  every JDK with Serial or Parallel; G1 up to JDK 21.
// Twin:  "60 1" (as much is compressed, in small pieces).
// Cure:  the same; or G1 from JDK 22.

import java.io.File;
import java.util.Random;
import java.util.zip.Deflater;

public class GcLockerStall {
    static volatile byte[] garbage;

    static void archive(byte[] data, int piece) {
        byte[] out = new byte[piece];
        Deflater deflater = new Deflater(Deflater.BEST_COMPRESSION);
        for (int at = 0; ; at = (at + piece) % data.length) {
            deflater.setInput(data, at, piece);
            while (!deflater.needsInput()) {
                deflater.deflate(out);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        int seconds = args.length > 0 ? Integer.parseInt(args[0]) : 60;
        int piece = (args.length > 1 ? Integer.parseInt(args[1]) : 4096) << 10;
        byte[] data = new byte[4 << 20];
        Random random = new Random(1);
        for (int i = 0; i < data.length; i++) {
            data[i] = (byte) random.nextInt(2);           // two symbols make zlib's match chains longest
        }
        Thread archiver = new Thread(() -> archive(data, piece), "archiver");
        archiver.setDaemon(true);
        archiver.start();
        System.out.println("READY " + new File("/proc/self").getCanonicalFile().getName());

        long end = System.nanoTime() + seconds * 1_000_000_000L;
        while (System.nanoTime() < end) {
            long longest = 0;
            for (int i = 0; i < 200; i++) {
                long start = System.nanoTime();
                for (int j = 0; j < 16; j++) {
                    garbage = new byte[32 << 10];
                }
                longest = Math.max(longest, System.nanoTime() - start);
                Thread.sleep(2);
            }
            System.out.println("longest_wait_ms=" + longest / 1_000_000);
        }
    }
}
