// No fault: one thread, fifty frames deep, reads the clock as fast as it can, and so feels every moment for which it is
// stopped. Ten times a second the main thread prints the time, the readings so far and each new gap in microseconds.
//
// Run:   java -Xmx32m Metronome [seconds=60]

import java.io.File;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

public class Metronome {
    static final long SHORTEST_GAP_NS = 10_000;
    static final Queue<Long> GAPS = new ConcurrentLinkedQueue<>();
    static volatile long readings;

    static void tick(int depth) {
        if (depth > 0) {
            tick(depth - 1);
        }
        for (long last = System.nanoTime(), now; ; last = now) {
            now = System.nanoTime();
            readings++;
            if (now - last > SHORTEST_GAP_NS) {
                GAPS.add((now - last) / 1000);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        long end = System.nanoTime() + (args.length > 0 ? Integer.parseInt(args[0]) : 60) * 1_000_000_000L;
        Thread metronome = new Thread(() -> tick(50), "metronome");
        metronome.setDaemon(true);
        metronome.start();
        Thread.sleep(1000);
        System.out.println("READY " + new File("/proc/self").getCanonicalFile().getName());
        while (System.nanoTime() < end) {
            StringBuilder line = new StringBuilder().append(System.nanoTime()).append(' ').append(readings);
            for (Long gap; (gap = GAPS.poll()) != null; ) {
                line.append(' ').append(gap);
            }
            System.out.println(line);
            Thread.sleep(100);
        }
    }
}
