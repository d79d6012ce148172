// Takes known amounts of each kind of memory, and then rests. It is sick in a container that is only
// just large enough. The heap holds nothing but garbage, so a smaller one will do.
//
// Run:   java -Xmx200m MemoryHog [seconds=60] [garbage MB=0] [direct MB=0] [mapped file MB=0] [threads=0]
//        Each thread touches about 200 KB of its stack.
// Twin:  a large mapped file, which is page cache.
// Cure:  a smaller -Xmx.

import java.io.File;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

public class MemoryHog {
    static final List<Object> KEPT = new ArrayList<>();
    static volatile byte[] garbage;

    static int argument(String[] args, int index, int fallback) {
        return args.length > index ? Integer.parseInt(args[index]) : fallback;
    }

    static void descend(int depth, CountDownLatch arrived) {
        if (depth > 0) {
            descend(depth - 1, arrived);
        }
        arrived.countDown();
        while (true) {
            LockSupport.park();
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < argument(args, 1, 0) * 16; i++) {
            garbage = new byte[64 << 10];
        }
        for (int i = 0; i < argument(args, 2, 0); i++) {
            KEPT.add(ByteBuffer.allocateDirect(1 << 20));
        }
        try (RandomAccessFile file = new RandomAccessFile("mapped.bin", "rw")) {
            KEPT.add(file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, argument(args, 3, 0) << 20).load());
        }
        CountDownLatch arrived = new CountDownLatch(argument(args, 4, 0));
        for (long i = arrived.getCount(); i > 0; i--) {
            Thread thread = new Thread(() -> descend(1500, arrived));
            thread.setDaemon(true);
            thread.start();
        }
        arrived.await();
        System.out.println("READY " + new File("/proc/self").getCanonicalFile().getName());
        Thread.sleep(argument(args, 0, 60) * 1000L);
    }
}
