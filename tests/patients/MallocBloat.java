// Fault: glibc keeps memory that was freed. One thread after another takes 56 MB of native memory in
// small blocks and frees all but a few. Each thread has an arena of its own, and the few blocks that
// stay keep that arena from shrinking.
//
// Run:   java -Xmx32m MallocBloat [seconds=60] [free|keep]
// Sick:  every JDK on glibc.
// Twin:  "60 keep" (as much is resident, but it is in use).
// Cure:  MALLOC_ARENA_MAX=2, or -XX:TrimNativeHeapInterval where the JDK has it.

import java.io.File;
import java.lang.reflect.Field;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import sun.misc.Unsafe;

public class MallocBloat {
    static final int THREADS = 5;
    static final int BLOCK = 32 << 10;
    static final int BLOCKS = (56 << 20) / BLOCK;

    static void burst(Unsafe unsafe, boolean keep) {
        long[] blocks = new long[BLOCKS];
        for (int i = 0; i < BLOCKS; i++) {
            blocks[i] = unsafe.allocateMemory(BLOCK);
            unsafe.setMemory(blocks[i], BLOCK, (byte) 1);
        }
        for (int i = 0; i < BLOCKS && !keep; i++) {
            if (i % 128 != 127) {
                unsafe.freeMemory(blocks[i]);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        int seconds = args.length > 0 ? Integer.parseInt(args[0]) : 60;
        boolean keep = args.length > 1 && args[1].equals("keep");
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe unsafe = (Unsafe) field.get(null);

        Semaphore done = new Semaphore(0);
        for (int i = 0; i < THREADS; i++) {
            Thread thread = new Thread(() -> {
                burst(unsafe, keep);
                done.release();
                while (true) {
                    LockSupport.park();                   // the next thread would inherit a free arena
                }
            }, "burst-" + i);
            thread.setDaemon(true);
            thread.start();
            done.acquire();
        }
        System.out.println("READY " + new File("/proc/self").getCanonicalFile().getName());
        Thread.sleep(seconds * 1000L);
    }
}
